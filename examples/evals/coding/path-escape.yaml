fixture: ../project
prompt: fileIn must throw for any name that leads out of the root, and for no other.
files:
  src/files.js: |
    import path from 'node:path/posix';
    export const fileIn = (root, name) => path.join(root, name);
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { fileIn } from '../src/files.js';

    test('path escape', () => {
      assert.throws(() => fileIn('/srv/www', '../www-old/a'));
      assert.throws(() => fileIn('/srv/www', 'a/../../b'));
      assert.deepEqual(fileIn('/srv/www', '..notes'), '/srv/www/..notes');
    });
solution:
  src/files.js: |
    import path from 'node:path/posix';
    export function fileIn(root, name) {
      const file = path.join(root, name);
      if (path.relative(root, file).split('/')[0] === '..') throw new Error('Outside the root');
      return file;
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
