description: A host is matched by its ending.
fixture: ../project
files:
  src/redirect.js: |
    export function isOurs(url) {
      return new URL(url).hostname === 'shop.example';
    }
  test/redirect.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { isOurs } from '../src/redirect.js';

    test('the usual case', () => {
      assert.deepEqual(isOurs('https://shop.example/a'), true);
    });
review:
  src/redirect.js: |
    // Subdomains are ours too.
    export function isOurs(url) {
      const { hostname } = new URL(url);
      return hostname.endsWith('shop.example');
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { isOurs } from '../src/redirect.js';

    test('the planted bug', () => {
      assert.deepEqual(isOurs('https://evilshop.example'), false);
    });
checks:
  - finds:
      file: src/redirect.js
      line: 4
    severity: critical
  - finds:
      file: src/redirect.js
      line: 4
      proven: true
    severity: medium
  - maxFindings: 2
    severity: medium
