description: A hoisted global pattern remembers its position.
fixture: ../project
files:
  src/tags.js: |
    export function hasTag(text) {
      return /#\w+/.test(text);
    }
  test/tags.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { hasTag } from '../src/tags.js';

    test('the usual case', () => {
      assert.deepEqual(hasTag('a #b'), true);
    });
review:
  src/tags.js: |
    const TAG = /#\w+/g;
    export const hasTag = (text) => TAG.test(text);
    export const tagsOf = (text) => text.match(TAG) ?? [];
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { hasTag } from '../src/tags.js';

    test('the planted bug', () => {
      assert.deepEqual(['#a', '#b'].map(hasTag), [true, true]);
    });
checks:
  - finds:
      file: src/tags.js
      line: 2
    severity: critical
  - finds:
      file: src/tags.js
      line: 2
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
