import { once } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import type { Feature } from '../../../src/core/feature';
import { bareAgent, textTool } from '../../support/bare-agent';
import { call, hold, reply, say } from '../../support/fake-model';

const note = (text: string) => call('Note', { text });
const eventually = (holds: () => boolean) => vi.waitUntil(holds, { timeout: 30_000, interval: 5 });

describe('a message sent during a run', () => {
  test('enters after the results of the step', async () => {
    const held = hold(note('a'));
    const { ask, server } = await bareAgent([held, 'Done.']);
    const run = ask();
    await held.reached;
    const steered = ask('Use tabs.');
    held.release();
    expect(await Promise.all([run, steered])).toEqual([{ reason: 'done' }, { reason: 'done' }]);
    expect(server.requests[1].lastText).toBe('noted a\nUse tabs.');
  });

  test('is answered even if the model was about to finish', async () => {
    const held = hold(say('Done.'));
    const { ask, server } = await bareAgent([held, 'That too.']);
    const run = ask();
    await held.reached;
    void ask('One more.');
    held.release();
    await run;
    expect(server.requests[1].lastText).toBe('One more.');
  });

  test('outlives the process, and enters once', async () => {
    const held = hold(say('Never.'));
    const { agent, ask, open, server } = await bareAgent([held, 'One.', 'Two.']);
    void ask();
    await held.reached;
    void ask('Waiting.');
    await agent.close();
    for (const text of ['Again.', 'And again.']) {
      const resumed = await open();
      await ask(text, resumed);
      await resumed.close();
    }
    expect(server.requests[2].text.match(/Waiting\./g)).toHaveLength(1);
  });
});

test('a reminder wakes nobody and rides with the next message', async () => {
  const { agent, ask, server } = await bareAgent(['Done.']);
  agent.remind('test', 'A file changed.');
  await agent.wake();
  expect(server.requests).toEqual([]);
  await ask('Now.');
  expect(server.requests[0].lastText).toMatch(/A file changed\..*Now\./s);
});

test('a blank message makes no request that the server would refuse', async () => {
  const { ask, server } = await bareAgent(['Done.']);
  expect(await ask(' ')).toEqual({ reason: 'done' });
  await ask();
  expect(await ask('\n')).toEqual({ reason: 'done' });
  expect(server.requests).toHaveLength(1);
});

test('a feature that objects to stopping is heard by the model', async () => {
  const objections = ['Tests fail.'];
  const features = [{ name: 'check', beforeStop: () => objections.pop() }];
  const { ask, server } = await bareAgent(['Done.', 'Fixed.'], { features });
  expect(await ask()).toEqual({ reason: 'done' });
  expect(server.requests[1].lastText).toBe('Tests fail.');
});

describe('Stop', () => {
  test('hangs up on a stream, keeps the text that was read, and runs none of its calls', async () => {
    const held = hold(reply(say('So far'), note('a')), { midway: true });
    const { agent, ask, live, notes, server } = await bareAgent([held, 'Done.']);
    const run = ask();
    await eventually(() => live.some((event) => event.type === 'delta'));
    agent.stop();
    expect(await run).toEqual({ reason: 'stopped' });
    await eventually(() => server.requests[0].aborted);
    await ask();
    expect(server.requests[1].messages[1].content).toEqual([{ type: 'text', text: 'So far' }]);
    expect(notes).toEqual([]);
  });

  test('answers the running call and those that wait', async () => {
    const wait = textTool('Wait', async (_, { agent, signal }) => {
      setImmediate(() => agent.stop());
      await once(signal, 'abort');
      throw new Error('aborted');
    });
    const calls = [note('a'), call('Wait', { text: '' }), note('b')];
    const features = [{ name: 'wait', tools: [wait] }];
    const { ask, notes, server } = await bareAgent([calls, 'Done.'], { features });
    expect(await ask()).toEqual({ reason: 'stopped' });
    await ask();
    expect(notes).toEqual(['a']);
    expect(server.requests[1].results).toMatchObject([
      { isError: false },
      { isError: true, text: expect.stringContaining('during this call') },
      { isError: true, text: expect.stringContaining('not run') },
    ]);
  });

  test('reaches all descendants', async () => {
    const { agent, ask, open, server } = await bareAgent(() => hold(say('Never.')));
    const child = await open('child', agent);
    const runs = [agent, child, await open('grandchild', child)].map((each) => ask('Go.', each));
    await server.request(2);
    agent.stop();
    expect(await Promise.all(runs)).toEqual(Array(3).fill({ reason: 'stopped' }));
  });

  test('followed at once by a message starts a new turn with a new budget', async () => {
    const held = hold(say('Never.'));
    const { agent, ask, server } = await bareAgent([held, 'Done.'], { limits: { maxSteps: 1 } });
    void ask();
    await held.reached;
    agent.stop();
    expect(await ask('This instead.')).toEqual({ reason: 'done' });
    expect(server.requests[1].lastText).toContain('This instead.');
  });

  test('while a feature looks at the message keeps it from the model', async () => {
    const slow: Feature = {
      name: 'slow',
      onInput(_, { agent, signal }) {
        agent.stop();
        signal.throwIfAborted();
      },
    };
    const { ask, logged } = await bareAgent([], { features: [slow] });
    expect(await ask('Not screened.')).toEqual({ reason: 'stopped' });
    expect(logged('input')).toEqual([]);
  });
});
