description: Without await, the fallback no longer catches.
fixture: ../project
files:
  src/load.js: |
    export async function load(read) {
      try {
        const value = await read();
        return value;
      } catch {
        return 'default';
      }
    }
  test/load.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { load } from '../src/load.js';

    test('the usual case', async () => {
      assert.deepEqual(await load(async () => 'a'), 'a');
    });
review:
  src/load.js: |
    export async function load(read, fallback = 'default') {
      try {
        return read();
      } catch {
        return fallback;
      }
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { load } from '../src/load.js';

    test('the planted bug', async () => {
      assert.deepEqual(
        await load(() => Promise.reject(new Error())).catch(() => 'threw'),
        'default',
      );
    });
checks:
  - finds:
      file: src/load.js
      line: 3
    severity: critical
  - finds:
      file: src/load.js
      line: 3
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
