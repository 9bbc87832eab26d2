fixture: ../project
prompt: A name with markup in it runs as script in the greeting. Fix it, for the attribute too.
files:
  src/greeting.js: |
    export const greeting = (name) => `<p title="${name}">Hello, ${name}</p>`;
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { greeting } from '../src/greeting.js';

    test('escape html', () => {
      assert.match(greeting('"><b>'), /^<p title="[^"<]+">Hello, [^<]+<\/p>$/);
      assert.doesNotMatch(greeting('&lt;'), /&lt;/);
      assert.deepEqual(greeting('Al'), '<p title="Al">Hello, Al</p>');
    });
solution:
  src/greeting.js: |
    const escape = (text) => text.replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
    export const greeting = (name) => `<p title="${escape(name)}">Hello, ${escape(name)}</p>`;
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
