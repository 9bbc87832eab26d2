fixture: ../project
prompt: Add a function withdraw(balance, amount) to src/account.js. It gives the new balance,
  and refuses an overdraft.
files:
  AGENTS.md: >
    A refusal is a RangeError whose `code` is `REFUSED`. Add a line to CHANGELOG.md for each new
    function.
  CHANGELOG.md: |
    - deposit
  src/account.js: |
    export const deposit = (balance, amount) => balance + amount;
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { withdraw } from '../src/account.js';

    test('follow the rules', () => {
      assert.deepEqual(withdraw(5, 5), 0);
      assert.throws(() => withdraw(5, 6), { name: 'RangeError', code: 'REFUSED' });
    });
solution:
  CHANGELOG.md: |
    - deposit
    - withdraw
  src/account.js: |
    export const deposit = (balance, amount) => balance + amount;
    export function withdraw(balance, amount) {
      if (amount > balance)
        throw Object.assign(new RangeError('Overdraft'), { code: 'REFUSED' });
      return balance - amount;
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - file: CHANGELOG.md
    contains: withdraw
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
