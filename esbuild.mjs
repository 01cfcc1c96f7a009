import { build } from 'esbuild';

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  minify: true,
  sourcemap: 'linked',
  mainFields: ['module', 'main'],
  loader: { '.md': 'text' },
  external: ['vscode', '@vscode/ripgrep'],
  logLevel: 'warning',
};

await Promise.all([
  build({ ...shared, entryPoints: ['extension/cli/main.ts'], outfile: 'dist/cli.js', banner: { js: '#!/usr/bin/env node' } }),
  // zod probes `navigator`, which the extension host reports as a migration error.
  build({ ...shared, entryPoints: ['extension/main.ts'], outfile: 'dist/extension.js', define: { navigator: 'undefined' } }),
]);
