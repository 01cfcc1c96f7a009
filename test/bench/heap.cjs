// Preloaded into the engine: on a signal, it collects garbage and prints the bytes left on the heap.
const { setTimeout: sleep } = require('node:timers/promises');

process.on('SIGUSR2', async () => {
  for (let pass = 0; pass < 3; pass++) await sleep(50, globalThis.gc());
  process.stderr.write(String(process.memoryUsage().heapUsed));
});
