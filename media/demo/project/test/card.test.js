import assert from 'node:assert/strict';
import test from 'node:test';
import { card } from '../src/card.js';

test('lays out a recipe', () => {
  const recipe = { title: 'Crème Brûlée', minutes: 95, method: 'Bake the custard, chill it, then burn the sugar.' };
  assert.equal(card(recipe), 'Crème Brûlée (1 h 35 min)\nBake the custard, chill it,\nthen burn the sugar.\n/recipes/creme-brulee');
});
