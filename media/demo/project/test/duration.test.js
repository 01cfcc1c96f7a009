import assert from 'node:assert/strict';
import test from 'node:test';
import { duration } from '../src/duration.js';

test('gives hours and minutes', () => assert.equal(duration(95), '1 h 35 min'));
test('leaves out a zero', () => assert.deepEqual([duration(120), duration(5)], ['2 h', '5 min']));
