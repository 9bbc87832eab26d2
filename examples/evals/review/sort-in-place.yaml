description: A copy is dropped, so the caller's list is reordered.
fixture: ../project
files:
  src/scores.js: |
    export function top(scores) {
      return [...scores].sort((a, b) => b - a).slice(0, 3);
    }
  test/scores.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { top } from '../src/scores.js';

    test('the usual case', () => {
      assert.deepEqual(top([1, 5, 3, 4]), [5, 4, 3]);
    });
review:
  src/scores.js: |
    export function top(scores, count = 3) {
      const ranked = scores.sort((a, b) => b - a);
      return ranked.slice(0, count);
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { top } from '../src/scores.js';

    test('the planted bug', () => {
      const scores = [1, 2];
      top(scores);
      assert.deepEqual(scores, [1, 2]);
    });
checks:
  - finds:
      file: src/scores.js
      line: 2
    severity: critical
  - finds:
      file: src/scores.js
      line: 2
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
