fixture: ../project
prompt: median([10, 9, 2]) gives 2. Fix it, also for lists of even length. Callers keep using
  their list afterwards.
files:
  src/median.js: |
    export const median = (values) => values.sort()[values.length >> 1];
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { median } from '../src/median.js';

    test('median', () => {
      const values = [10, 9, 2];
      assert.deepEqual(median(values), 9);
      assert.deepEqual(values, [10, 9, 2]);
      assert.deepEqual(median([1, 20, 3, 4]), 3.5);
    });
solution:
  src/median.js: |
    export function median(values) {
      const sorted = values.toSorted((a, b) => a - b);
      const middle = (sorted.length - 1) / 2;
      return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
