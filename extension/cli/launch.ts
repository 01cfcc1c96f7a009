// The `fanout` bin. It loads the rest with V8's code cache from the last run, which saves compiling it at every start.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import vm from 'node:vm';
import { stateHome } from '../store/home';

type Wrapper = (module: object, exports: object, require: (id: string) => unknown, filename: string, dirname: string) => void;

const build = createHash('sha1').update(`${process.version} ${__filename} ${fs.statSync(__filename).ctimeMs}`).digest('hex').slice(0, 12);
const caches = path.join(stateHome(process.env), 'code-cache');
const loaded = new Map<string, { exports: object }>();
const uncached = new Map<string, vm.Script>();

function load(file: string): unknown {
  let module = loaded.get(file);
  if (!module) {
    loaded.set(file, (module = { exports: {} }));
    const cache = path.join(caches, `${build}-${path.basename(file)}`);
    const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
    const script = new vm.Script(`(function (module, exports, require, __filename, __dirname) {${fs.readFileSync(file, 'utf8')}\n})`, { filename: file, cachedData });
    if (!cachedData || script.cachedDataRejected) uncached.set(cache, script);
    const required = (id: string): unknown => (id.startsWith('.') ? load(path.resolve(path.dirname(file), id)) : createRequire(file)(id));
    (script.runInThisContext() as Wrapper)(module, module.exports, required, file, path.dirname(file));
  }
  return module.exports;
}

// Made at the end of a run that asked a model, the cache also holds the functions that were compiled on the way.
process.on('exit', (status) => {
  if (status || !uncached.size || process.argv[2] !== 'run') return;
  try {
    fs.mkdirSync(caches, { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(caches)) if (!name.startsWith(build)) fs.rmSync(path.join(caches, name));
    for (const [cache, script] of uncached) {
      fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
      fs.renameSync(`${cache}.${process.pid}`, cache);
    }
  } catch {
    // Without a cache the next start is slower, and no less right.
  }
});

load(path.join(__dirname, 'cli-main.js'));
