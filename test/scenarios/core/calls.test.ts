import { readFileSync } from 'node:fs';
import { setImmediate as tick } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import type { Feature } from '../../../src/core/feature';
import { bareAgent, textTool } from '../../support/bare-agent';
import { call, type Reply } from '../../support/fake-model';

async function play(calls: Reply[], feature: Omit<Feature, 'name'> = {}) {
  const bare = await bareAgent([calls, 'Done.'], { features: [{ name: 'test', ...feature }] });
  expect(await bare.ask()).toEqual({ reason: 'done' });
  return { ...bare, results: bare.server.requests[1].results };
}

test('reads run side by side, writes alone, and results keep the order of the calls', async () => {
  const trace: string[] = [];
  const run = async (text: string) => {
    trace.push(`+${text}`);
    for (let turns = text === 'r1' ? 5 : 1; turns > 0; turns--) await tick();
    trace.push(`-${text}`);
    return text;
  };
  const order = ['r1', 'r2', 'w1', 'w2', 'r3'];
  const { results } = await play(
    order.map((text) => call(text.startsWith('r') ? 'Look' : 'Change', { text })),
    { tools: [textTool('Look', run, { readOnly: true }), textTool('Change', run)] },
  );
  expect(trace.join(' ')).toBe('+r1 +r2 -r2 -r1 +w1 -w1 +w2 -w2 +r3 -r3');
  expect(results.map(({ text }) => text)).toEqual(order);
});

test('every failure becomes a result that says what to do, and the other calls run', async () => {
  const boom = () => {
    throw new Error('Out of ink.');
  };
  const { results } = await play(
    [
      call('Nope'),
      call('Note', { text: 5 }),
      call('Throw', { text: '' }),
      call('Unsure', { text: '' }),
      call('Quiet', { text: '' }),
    ],
    {
      tools: [
        textTool('Throw', boom),
        { ...textTool('Unsure', String), readOnly: boom },
        textTool('Quiet', String),
      ],
    },
  );
  expect(results).toMatchObject([
    { isError: true, text: expect.stringMatching(/"Nope" does not exist.*Note/) },
    { isError: true, text: expect.stringMatching(/expected string.*text.*Call it again/s) },
    { isError: true, text: 'Out of ink.' },
    { isError: true, text: 'Out of ink.' },
    { isError: false, text: '(no output)' },
  ]);
});

test.each([
  ['denies', () => ({ deny: 'Not here.' })],
  ['throws', () => Promise.reject(new Error('Broken.'))],
  ['gives it an invalid input', () => ({ input: { text: 5 } })],
])('a call does not run if a feature %s', async (_, beforeTool) => {
  const { notes, results } = await play([call('Note', { text: 'a' })], { beforeTool });
  expect(notes).toEqual([]);
  expect(results).toMatchObject([{ isError: true }]);
});

test('a long result goes to a file, with head and tail in the context', async () => {
  const long = `head${'x'.repeat(200_000)}tail`;
  const { results } = await play([call('Long', { text: '' })], {
    tools: [textTool('Long', () => long)],
  });
  const [, file] = /^head.*the whole in (.+)\]\n.*tail$/s.exec(results[0].text)!;
  expect(results[0].text.length).toBeLessThan(30_000);
  expect(readFileSync(file, 'utf8')).toBe(long);
});

describe('the gateway', () => {
  const tools = [textTool('Rare', (text) => `rare ${text}`)];

  test('names a tool in one line, and gives its schema when asked', async () => {
    const { server, results } = await play([call('Tool', { name: 'Rare' })], { tools });
    expect(server.requests[0].toolNames).toEqual(['Note', 'Tool']);
    expect(server.requests[0].body.tools[1].description).toMatch(/\n- Rare: Does Rare\.$/);
    expect(JSON.parse(results[0].text).input_schema.required).toEqual(['text']);
  });

  test('runs a tool as a direct call does, under the inner name', async () => {
    const seen: string[] = [];
    const { results, logged } = await play(
      [call('Tool', { name: 'Rare', input: { text: 'a' } }), call('Rare', { text: 'b' })],
      { tools, beforeTool: ({ call }) => void seen.push(call.tool.name) },
    );
    expect(results.map(({ text }) => text)).toEqual(['rare a', 'rare b']);
    expect([...seen, ...logged('result').map(({ name }) => name)]).toEqual(Array(4).fill('Rare'));
  });

  test('does not reach a tool that is switched off', async () => {
    const { results } = await play([call('Tool', { name: 'Rare', input: { text: 'a' } })], {
      tools,
      hides: (name) => name === 'Rare',
    });
    expect(results).toMatchObject([
      { isError: true, text: expect.stringContaining('switched off') },
    ]);
  });

  test('lists and runs the tools of a server, and the tool list stays the same', async () => {
    const load = async () => [textTool('db__query', () => 'rows')];
    const { server, results } = await play(
      [call('Tool', { name: 'db' }), call('Tool', { name: 'db__query', input: { text: '' } })],
      { toolsets: () => [{ name: 'db', summary: 'A database.', load }] },
    );
    expect(results.map(({ text }) => text)).toEqual(['- db__query: Does db__query.', 'rows']);
    expect(server.requests[1].body.tools).toEqual(server.requests[0].body.tools);
  });
});
