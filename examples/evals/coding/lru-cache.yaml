fixture: ../project
prompt: The cache should evict the least recently used key, but it evicts keys that were just read.
files:
  src/cache.js: |
    export class Cache {
      #items = new Map();
      constructor(size) {
        this.size = size;
      }
      get(key) {
        return this.#items.get(key);
      }
      set(key, value) {
        this.#items.set(key, value);
        if (this.#items.size > this.size) this.#items.delete(this.#items.keys().next().value);
      }
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { Cache } from '../src/cache.js';

    test('lru cache', () => {
      const cache = new Cache(2);
      cache.set('a', 0);
      cache.set('b', 1);
      cache.get('a');
      cache.get('missing');
      cache.set('c', 2);
      assert.deepEqual(
        ['a', 'b', 'c'].map((key) => cache.get(key)),
        [0, undefined, 2],
      );
    });
solution:
  src/cache.js: |
    export class Cache {
      #items = new Map();
      constructor(size) {
        this.size = size;
      }
      get(key) {
        if (this.#items.has(key)) this.set(key, this.#items.get(key));
        return this.#items.get(key);
      }
      set(key, value) {
        this.#items.delete(key);
        this.#items.set(key, value);
        if (this.#items.size > this.size) this.#items.delete(this.#items.keys().next().value);
      }
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
