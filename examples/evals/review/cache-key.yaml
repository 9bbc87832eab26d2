description: A new cache ignores one argument.
fixture: ../project
files:
  src/format.js: |
    export function format(amount, digits) {
      return amount.toFixed(digits);
    }
  test/format.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { format } from '../src/format.js';

    test('the usual case', () => {
      assert.deepEqual(format(1.5, 2), '1.50');
    });
review:
  src/format.js: |
    const cache = new Map();

    export function format(amount, digits) {
      if (!cache.has(amount)) cache.set(amount, amount.toFixed(digits));
      return cache.get(amount);
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { format } from '../src/format.js';

    test('the planted bug', () => {
      assert.deepEqual([format(2, 1), format(2, 2)], ['2.0', '2.00']);
    });
checks:
  - finds:
      file: src/format.js
      line: 4
    severity: critical
  - finds:
      file: src/format.js
      line: 4
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
