description: A new role lets a visitor with no id edit a page with no owner.
fixture: ../project
files:
  src/access.js: |
    export function mayEdit(user, page) {
      if (!user.id) return false;
      return user.id === page.owner;
    }
  test/access.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { mayEdit } from '../src/access.js';

    test('the usual case', () => {
      assert.deepEqual(mayEdit({ id: 1 }, { owner: 1 }), true);
      assert.deepEqual(mayEdit({ id: 2 }, { owner: 1 }), false);
    });
review:
  src/access.js: |
    export function mayEdit(user, page) {
      if (user.role === 'admin') return true;
      return page.owner === user.id;
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { mayEdit } from '../src/access.js';

    test('the planted bug', () => {
      assert.deepEqual(mayEdit({}, {}), false);
    });
checks:
  - finds:
      file: src/access.js
      line: 3
    severity: critical
  - finds:
      file: src/access.js
      line: 3
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
