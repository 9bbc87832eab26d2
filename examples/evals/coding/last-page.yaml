fixture: ../project
prompt: The last few items never show up in the list view. Find out why and fix it. An empty
  list has one page.
files:
  src/pages.js: |
    export const pageCount = (items, size) => Math.floor(items.length / size);
    export const page = (items, size, number) =>
      items.slice((number - 1) * size, number * size);
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { pageCount, page } from '../src/pages.js';

    test('last page', () => {
      assert.deepEqual(pageCount([1, 2, 3], 2), 2);
      assert.deepEqual(pageCount([1, 2], 2), 1);
      assert.deepEqual(pageCount([], 2), 1);
      assert.deepEqual(page([1, 2, 3], 2, 2), [3]);
    });
solution:
  src/pages.js: |
    export const pageCount = (items, size) => Math.max(Math.ceil(items.length / size), 1);
    export const page = (items, size, number) =>
      items.slice((number - 1) * size, number * size);
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
