fixture: ../project
prompt: With a once listener first, the next listener is skipped. Fix it.
files:
  src/emitter.js: |
    export class Emitter {
      all = [];
      on(listener) {
        this.all.push(listener);
      }
      once(listener) {
        const wrapper = () => {
          this.all.splice(this.all.indexOf(wrapper), 1);
          listener();
        };
        this.on(wrapper);
      }
      emit() {
        for (const listener of this.all) listener();
      }
    }
hidden:
  test/hidden.test.js: |
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { Emitter } from '../src/emitter.js';

    test('once listener', () => {
      const [emitter, heard] = [new Emitter(), []];
      emitter.once(() => heard.push('once'));
      emitter.on(() => heard.push('on'));
      emitter.emit();
      emitter.emit();
      assert.deepEqual(heard, ['once', 'on', 'on']);
    });
solution:
  src/emitter.js: |
    export class Emitter {
      all = [];
      on(listener) {
        this.all.push(listener);
      }
      once(listener) {
        const wrapper = () => {
          this.all.splice(this.all.indexOf(wrapper), 1);
          listener();
        };
        this.on(wrapper);
      }
      emit() {
        for (const listener of [...this.all]) listener();
      }
    }
checks:
  - command: node --test test/hidden.test.js
    severity: critical
  - maxSteps: 12
    severity: low
  - maxErrors: 1
    severity: low
