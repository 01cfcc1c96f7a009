// Builds dist/extension.js, its dist/engine.js, and dist/cli.js. What they load with import() goes into dist/chunks, and is read only when needed.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build, transform } from 'esbuild';

/** zod's messages in some fifty other languages would be parsed at every start. */
const englishOnly = {
  name: 'zod-english-only',
  setup: (bundler) => bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: 'export { default as en } from "./en.js";' })),
};

/** tree-sitter makes a `require` of its own with import(), which in CommonJS would itself need the `require` that it hides. */
const sharedRequire = {
  name: 'tree-sitter-shared-require',
  setup: (bundler) => bundler.onLoad({ filter: /wasm[\\/]tree-sitter\.js$/ }, (file) => ({
    contents: fs.readFileSync(file.path, 'utf8').replace(/const \{ createRequire \} = await import\("module"\);\s+var require = .*/, ''),
  })),
};

/** The SDKs use `Headers` only to add to `user-agent`. Naming it loads all of Node's `fetch`, which model requests do not use. */
const plainHeaders = {
  name: 'ai-sdk-plain-headers',
  setup: (bundler) => bundler.onLoad({ filter: /provider-utils[\\/]dist[\\/]index\.mjs$/ }, (file) => ({
    contents: fs.readFileSync(file.path, 'utf8')
      .replace('headers instanceof Headers', 'headers[Symbol.toStringTag] === "Headers"')
      .replace('new Headers(normalizeHeaders(headers))', 'new Map(Object.entries(normalizeHeaders(headers)))'),
  })),
};

/** BullMQ's other back ends are never used, and msgpackr's entry for Node would look for a native module. */
const redisOnly = {
  name: 'bullmq-redis-only',
  setup(bundler) {
    bundler.onResolve({ filter: /^(pg|@valkey\/valkey-glide)$/ }, () => ({ external: true }));
    bundler.onResolve({ filter: /^msgpackr$/ }, () => ({ path: path.resolve('node_modules/msgpackr/index.js') }));
  },
};

const bundle = (entryPoints) => build({
  entryPoints,
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  loader: { '.md': 'text' },
  external: ['vscode', '@vscode/ripgrep'],
  // zod probes `navigator`, which the extension host reports as a migration error.
  define: { navigator: 'undefined' },
  plugins: [englishOnly, sharedRequire, plainHeaders, redisOnly],
  sourcemap: 'inline',
  sourcesContent: false,
  write: false,
  metafile: true,
  logLevel: 'warning',
});

// The extension shares no chunk with the others, so it holds only what it uses of each module.
const [editor, core] = await Promise.all([
  bundle({ extension: 'extension/main.ts' }),
  bundle({ engine: 'extension/engine/main.ts', cli: 'extension/cli/launch.ts', 'cli-main': 'extension/cli/main.ts' }),
]);
if (Object.keys(editor.metafile.inputs).some((file) => file.includes('zod/v4/classic'))) throw new Error('The extension imports a value from a module with schemas. Loading zod would hold up the extension host.');
const outputFiles = [...editor.outputFiles, ...core.outputFiles];

// esbuild splits only ES modules. CommonJS starts faster, and every extension host loads it.
const chunks = path.resolve('dist/chunks');
fs.mkdirSync(chunks, { recursive: true });
for (const name of fs.readdirSync(chunks)) if (!outputFiles.some((file) => name.startsWith(path.basename(file.path)))) fs.rmSync(path.join(chunks, name));
for (const file of outputFiles) {
  const name = path.basename(file.path);
  const { code, map } = await transform(file.text, { format: 'cjs', platform: 'node', minify: true, sourcemap: true, sourcesContent: false, supported: { 'dynamic-import': false } });
  const isBin = name === 'cli.js';
  fs.writeFileSync(file.path, `${isBin ? '#!/usr/bin/env node\n' : ''}${code}//# sourceMappingURL=${name}.map\n`);
  fs.writeFileSync(`${file.path}.map`, isBin ? map.replace('"mappings": "', '$&;') : map);
  if (isBin) fs.chmodSync(file.path, 0o755);
}

// Minifying drops the notices that the bundled packages' licences ask to be passed on.
const packages = new Set(Object.keys({ ...editor.metafile.inputs, ...core.metafile.inputs }).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
fs.writeFileSync('dist/THIRD-PARTY.md', [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const texts = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file)).map((file) => fs.readFileSync(path.join(folder, file), 'utf8').trim());
  return [`## ${name} ${version} (${license})`, ...texts, ''].join('\n\n');
}).join(''));

// The outline tool reads these when it is first used.
const languages = JSON.parse(fs.readFileSync('extension/tools/outline/languages.json', 'utf8'));
fs.mkdirSync('dist/grammars', { recursive: true });
for (const name of ['tree-sitter.wasm', ...languages.map(({ grammar }) => `tree-sitter-${grammar}.wasm`)]) {
  fs.copyFileSync(path.join('node_modules/@vscode/tree-sitter-wasm/wasm', name), path.join('dist/grammars', name));
}

// Our own seats must keep to the prompt limit that users' seats are only warned about.
const seats = await build({ entryPoints: ['extension/agent/seats.ts'], bundle: true, packages: 'external', platform: 'node', loader: { '.md': 'text' }, write: false });
const loaded = { exports: {} };
new Function('module', 'require', seats.outputFiles[0].text)(loaded, createRequire(import.meta.url));
const oversized = loaded.exports.oversizedBuiltIns();
if (oversized.length) throw new Error(oversized.join('\n'));
