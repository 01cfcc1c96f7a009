/** "Crème Brûlée!" becomes "creme-brulee". */
export function slug(title) {
  throw new Error(`slug(${title}) is not written yet`);
}
