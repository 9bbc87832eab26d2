fixture: ../project
prompt: merge gives wrong ranges for some inputs. They may come in any order, and ranges that
  touch are one.
files:
  src/ranges.js: |
    export function merge(ranges) {
      const merged = [];
      for (const [from, to] of ranges) {
        if (from < merged.at(-1)?.[1]) merged.at(-1)[1] = to;
        else merged.push([from, to]);
      }
      return merged;
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { merge } from '../src/ranges.js';

    test('merge ranges', () => {
      const ranges = [
        [12, 13],
        [1, 9],
        [2, 3],
        [9, 10],
      ];
      assert.deepEqual(merge(ranges).flat(), [1, 10, 12, 13]);
    });
solution:
  src/ranges.js: |
    export function merge(ranges) {
      const merged = [];
      for (const [from, to] of ranges.toSorted((a, b) => a[0] - b[0])) {
        const last = merged.at(-1);
        if (from <= last?.[1]) last[1] = Math.max(last[1], to);
        else merged.push([from, to]);
      }
      return merged;
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
