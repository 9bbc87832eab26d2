description: A function now gives null, and a caller in another file still expects -1.
fixture: ../project
files:
  src/find.js: |
    export function indexOf(items, id) {
      return items.findIndex((item) => item.id === id);
    }
  src/list.js: |
    import { indexOf } from './find.js';
    export function without(items, id) {
      const index = indexOf(items, id);
      return index === -1 ? items : items.toSpliced(index, 1);
    }
  test/list.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { without } from '../src/list.js';

    test('the usual case', () => {
      assert.deepEqual(without([{ id: 1 }], 1), []);
    });
review:
  src/find.js: |
    export function indexOf(items, id) {
      const index = items.findIndex((item) => item.id === id);
      return index < 0 ? null : index;
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { without } from '../src/list.js';

    test('the planted bug', () => {
      assert.deepEqual(without([{ id: 1 }], 2).length, 1);
    });
checks:
  - finds:
      file: src/find.js
      line: 3
    severity: critical
  - finds:
      file: src/find.js
      line: 3
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
