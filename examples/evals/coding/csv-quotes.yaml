fixture: ../project
prompt: parseLine breaks on quoted fields. Support commas inside quotes, and "" for a quote, as
  RFC 4180 does.
files:
  src/csv.js: |
    export const parseLine = (line) => line.split(',');
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { parseLine } from '../src/csv.js';

    test('csv quotes', () => {
      assert.deepEqual(parseLine('a,"b,c",'), ['a', 'b,c', '']);
      assert.deepEqual(parseLine('"say ""hi""",,x'), ['say "hi"', '', 'x']);
    });
solution:
  src/csv.js: |
    export const parseLine = (line) =>
      [...(line + ',').matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g)].map(
        ([, quoted, plain]) => plain ?? quoted.replaceAll('""', '"'),
      );
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
