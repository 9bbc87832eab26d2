fixture: ../project
prompt: Version 1.10.0 sorts before 1.9.0. Compare by number, and count a missing part as 0.
files:
  src/version.js: |
    export const compare = (a, b) => a.localeCompare(b);
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { compare } from '../src/version.js';

    test('compare versions', () => {
      assert.ok(compare('1.10.0', '1.9.0') > 0);
      assert.ok(compare('1.2', '1.2.1') < 0);
      assert.ok(compare('2.0', '2.0.0') === 0);
    });
solution:
  src/version.js: |
    export function compare(a, b) {
      const [x, y] = [a, b].map((version) => version.split('.').map(Number));
      const gaps = [0, 1, 2].map((i) => (x[i] ?? 0) - (y[i] ?? 0));
      return gaps.find(Boolean) ?? 0;
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
