fixture: ../project
prompt: split loses cents. The shares must be whole cents that add up to the total, and the
  first people pay the extra ones.
files:
  src/bill.js: |
    export const split = (cents, people) => Array(people).fill(Math.round(cents / people));
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { split } from '../src/bill.js';

    test('split bill', () => {
      assert.deepEqual(split(101, 3), [34, 34, 33]);
      assert.deepEqual(split(1, 2), [1, 0]);
    });
solution:
  src/bill.js: |
    export const split = (cents, people) =>
      Array.from(
        { length: people },
        (_, i) => Math.floor(cents / people) + Number(i < cents % people),
      );
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
