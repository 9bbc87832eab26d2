fixture: ../project
prompt: Let seconds read durations such as 1h30m and 45s. It throws for anything else.
files:
  src/duration.js: |
    export const seconds = (text) => parseInt(text);
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { seconds } from '../src/duration.js';

    test('parse duration', () => {
      assert.deepEqual(
        ['1h30m', '45s', '2m5s'].map((text) => seconds(text)),
        [5400, 45, 125],
      );
      for (const text of ['', '5x', 'h', '1h junk']) assert.throws(() => seconds(text));
    });
solution:
  src/duration.js: |
    export function seconds(text) {
      const found = /^(?=.)(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text);
      if (!found) throw new Error('Not a duration: ' + text);
      const [, h = 0, m = 0, s = 0] = found;
      return h * 3600 + m * 60 + Number(s);
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
