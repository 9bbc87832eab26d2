fixture: ../project
prompt: Counting the words of a text about constructors gives nonsense. Fix it.
files:
  src/words.js: |
    export function countOf(text, wanted) {
      const counts = {};
      for (const word of text.split(' ')) counts[word] = (counts[word] || 0) + 1;
      return counts[wanted] || 0;
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { countOf } from '../src/words.js';

    test('word count', () => {
      assert.deepEqual(countOf('a constructor', 'constructor'), 1);
      assert.deepEqual(countOf('__proto__', '__proto__'), 1);
      assert.deepEqual(countOf('a', 'toString'), 0);
    });
solution:
  src/words.js: |
    export const countOf = (text, wanted) =>
      text.split(' ').filter((word) => word === wanted).length;
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
