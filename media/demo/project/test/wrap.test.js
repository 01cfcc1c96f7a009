import assert from 'node:assert/strict';
import test from 'node:test';
import { wrap } from '../src/wrap.js';

test('breaks between words', () => assert.deepEqual(wrap('whisk the eggs well', 9), ['whisk the', 'eggs well']));
test('keeps a long word whole', () => assert.deepEqual(wrap('add worcestershire', 9), ['add', 'worcestershire']));
