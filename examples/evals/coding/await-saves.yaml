fixture: ../project
prompt: saveAll resolves before anything is saved, and hides failures. It must save one item at
  a time, and reject at the first failure.
files:
  src/save.js: |
    export async function saveAll(items, save) {
      items.forEach(async (item) => await save(item).catch(() => {}));
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { saveAll } from '../src/save.js';

    test('await saves', async () => {
      const saved = [];
      const save = async (item) => {
        await null;
        if (item === 2) throw new Error('full');
        saved.push(item);
      };
      await assert.rejects(saveAll([1, 2, 3], save), /full/);
      assert.deepEqual(saved, [1]);
    });
solution:
  src/save.js: |
    export async function saveAll(items, save) {
      for (const item of items) await save(item);
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
