description: A shorter default swallows zero.
fixture: ../project
files:
  src/settings.js: |
    export function settings(given) {
      const retries = given.retries === undefined ? 3 : given.retries;
      return { retries };
    }
  test/settings.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { settings } from '../src/settings.js';

    test('the usual case', () => {
      assert.deepEqual(settings({}).retries, 3);
    });
review:
  src/settings.js: |
    export function settings(given) {
      return {
        host: given.host || 'localhost',
        port: given.port ?? 8080,
        retries: given.retries || 3,
      };
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { settings } from '../src/settings.js';

    test('the planted bug', () => {
      assert.deepEqual(settings({ retries: 0 }).retries, 0);
    });
checks:
  - finds:
      file: src/settings.js
      line: 5
    severity: critical
  - finds:
      file: src/settings.js
      line: 5
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
