/** 95 becomes "1 h 35 min". */
export function duration(minutes) {
  throw new Error(`duration(${minutes}) is not written yet`);
}
