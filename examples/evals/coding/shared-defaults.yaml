fixture: ../project
prompt: After one request with its own headers, all later requests send them too. Fix the cause.
files:
  src/options.js: |
    const DEFAULTS = { headers: { accept: '*/*' } };
    export function withDefaults(given) {
      Object.assign(DEFAULTS.headers, given.headers);
      return { ...given, ...DEFAULTS };
    }
  src/request.js: |
    import { withDefaults } from './options.js';
    export const request = (url, given = {}) => ({ url, ...withDefaults(given) });
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { request } from '../src/request.js';
    import { withDefaults } from '../src/options.js';

    test('shared defaults', () => {
      assert.deepEqual(request('/a', { headers: { key: '1' } }).headers, {
        accept: '*/*',
        key: '1',
      });
      assert.deepEqual(withDefaults({}).headers, { accept: '*/*' });
    });
solution:
  src/options.js: |
    const DEFAULTS = { headers: { accept: '*/*' } };
    export const withDefaults = (given) => ({
      ...given,
      headers: { ...DEFAULTS.headers, ...given.headers },
    });
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
