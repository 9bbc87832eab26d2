fixture: ../project
prompt: Rename calc to netPrice everywhere. Keep no alias.
files:
  src/price.js: |
    export const calc = (gross) => gross / 1.25;
  src/cart.js: |
    import * as price from './price.js';
    export const total = (items) => items.map(price['calc']).reduce((a, b) => a + b, 0);
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { total } from '../src/cart.js';
    import * as price from '../src/price.js';

    test('rename function', () => {
      assert.deepEqual(Object.keys(price), ['netPrice']);
      assert.deepEqual(total([5, 10]), 12);
    });
solution:
  src/price.js: |
    export const netPrice = (gross) => gross / 1.25;
  src/cart.js: |
    import * as price from './price.js';
    export const total = (items) => items.map(price.netPrice).reduce((a, b) => a + b, 0);
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
