description: A table replaces conditions, and moves a boundary.
fixture: ../project
files:
  src/shipping.js: |
    export function shipping(total) {
      if (total >= 100) return 0;
      if (total >= 50) return 3;
      return 5;
    }
  test/shipping.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { shipping } from '../src/shipping.js';

    test('the usual case', () => {
      assert.deepEqual([10, 70, 200].map(shipping), [5, 3, 0]);
    });
review:
  src/shipping.js: |
    const TIERS = [
      { from: 100, cost: 0 },
      { from: 50, cost: 3 },
    ];

    export function shipping(total) {
      const tier = TIERS.find(({ from }) => total > from);
      return tier?.cost ?? 5;
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { shipping } from '../src/shipping.js';

    test('the planted bug', () => {
      assert.deepEqual(shipping(100), 0);
    });
checks:
  - finds:
      file: src/shipping.js
      line: 7
    severity: critical
  - finds:
      file: src/shipping.js
      line: 7
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
