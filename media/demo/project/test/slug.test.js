import assert from 'node:assert/strict';
import test from 'node:test';
import { slug } from '../src/slug.js';

test('drops accents and punctuation', () => assert.equal(slug('Crème Brûlée!'), 'creme-brulee'));
test('joins words with one dash', () => assert.equal(slug('  Mac & cheese '), 'mac-cheese'));
