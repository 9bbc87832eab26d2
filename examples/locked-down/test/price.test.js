import assert from 'node:assert/strict';
import test from 'node:test';
import { discounted } from '../src/price.js';

test('a discount is a share of the price', () => {
  assert.equal(discounted(2000, 25), 1500);
});
