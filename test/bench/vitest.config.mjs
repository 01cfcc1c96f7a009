import config from '../../vitest.config.mjs';

export default { ...config, test: { include: ['test/bench/*.bench.ts'], testTimeout: 3_600_000, hookTimeout: 600_000, fileParallelism: false, disableConsoleIntercept: true, execArgv: ['--expose-gc'], reporters: ['dot'] } };
