fixture: ../project
prompt: Make slug drop accents, turn each run of other characters than a-z and 0-9 into one
  dash, and leave no dash at either end.
files:
  src/slug.js: |
    export const slug = (title) => title.toLowerCase().replace(' ', '-');
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { slug } from '../src/slug.js';

    test('slug', () => {
      assert.deepEqual(slug(' Crème brûlée: 2 ways! '), 'creme-brulee-2-ways');
      assert.deepEqual(slug('?'), '');
    });
solution:
  src/slug.js: |
    export const slug = (title) =>
      title
        .normalize('NFD')
        .replace(/\p{M}/gu, '')
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-|-$/g, '');
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
