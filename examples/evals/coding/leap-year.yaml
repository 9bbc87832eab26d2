fixture: ../project
prompt: daysInYear(1900) should be 365. Fix the rule.
files:
  src/calendar.js: |
    export const daysInYear = (year) => (year % 4 === 0 ? 366 : 365);
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { daysInYear } from '../src/calendar.js';

    test('leap year', () => {
      assert.deepEqual([1900, 2000, 2023, 2024].map(daysInYear), [365, 366, 365, 366]);
    });
solution:
  src/calendar.js: |
    export const daysInYear = (year) => (year % (year % 100 === 0 ? 400 : 4) === 0 ? 366 : 365);
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
