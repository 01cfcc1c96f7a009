/** A recipe as plain text: its title and time, its method, and its address. */
export function card(recipe) {
  throw new Error(`card(${recipe.title}) is not written yet`);
}
