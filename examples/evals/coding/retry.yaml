fixture: ../project
prompt: 'Write retry: it calls work at most `times` times, gives its first result, and otherwise
  throws its last error.'
files:
  src/retry.js: |
    export async function retry(work, times) {
      throw new Error('not written yet');
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { retry } from '../src/retry.js';

    test('retry', async () => {
      let calls = 0;
      const work = async () => {
        if (++calls < 4) throw new Error('try ' + calls);
        return 'ok';
      };
      await assert.rejects(retry(work, 2), /try 2/);
      assert.deepEqual(await retry(work, 5), 'ok');
      assert.deepEqual(calls, 4);
    });
solution:
  src/retry.js: |
    export async function retry(work, times) {
      try {
        return await work();
      } catch (error) {
        if (times <= 1) throw error;
        return retry(work, times - 1);
      }
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
