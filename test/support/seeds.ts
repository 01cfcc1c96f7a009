/** fast-check's options. `FANOUT_SEED` and `FANOUT_RUNS` override the seed and the count. */
export const seeded = (numRuns, more = {}) => ({ seed: Number(process.env.FANOUT_SEED ?? 1), numRuns: Number(process.env.FANOUT_RUNS ?? numRuns), ...more });
