import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { logFile } from '../../../src/core/log';
import { promptTokens } from '../../../src/core/messages';
import { bareAgent, textTool } from '../../support/bare-agent';
import { call, say, think, type FakeRequest } from '../../support/fake-model';

const step = (text: string) => [think(`About ${text}.`), call('Note', { text })];
const thinkingIn = (request: FakeRequest) =>
  request.messages
    .flatMap(({ content }) => content)
    .flatMap((block) => (block.type === 'thinking' ? [block.thinking] : []));

test('each request reads all of the last from the cache, across turns and a resume', async () => {
  let day = 1;
  const { agent, ask, open, server } = await bareAgent(
    [step('a'), [think(''), say('One.')], step('b'), 'Two.', step('c'), 'Three.'],
    { features: [{ name: 'changing', prompt: () => `It is day ${day++}.` }] },
  );
  await ask();
  for (let count = 0; count < 30; count++) agent.remind('test', `Reminder ${count}`);
  await ask();
  await agent.close();
  await ask('Go on.', await open());

  const usages = server.requests.map(({ usage }) => usage as any);
  expect(usages.slice(1).map((usage) => usage.cache_read_input_tokens)).toEqual(
    usages.slice(0, -1).map(promptTokens),
  );
  expect(thinkingIn(server.requests[5])).toEqual(['About a.', '', 'About b.', 'About c.']);
});

test('lone surrogates from the user, a tool or the model never reach the server', async () => {
  const half = '😀'.slice(0, 1);
  const features = [{ name: 'half', prompt: () => half, tools: [textTool('Half', () => half)] }];
  const broken = [say(half), call('Half', { text: half, [half]: 1 })];
  const { ask, server } = await bareAgent([broken, 'Done.'], { features });
  expect(await ask(`😀${half}`)).toEqual({ reason: 'done' });
  expect(server.requests[1].text).toBe('😀\ufffd\n\ufffd\n\ufffd');
});

test('a rewind takes turns out and keeps earlier thinking valid, and can be rewound', async () => {
  const { agent, ask, server, logged } = await bareAgent([step('a'), 'A.', step('b'), 'B.']);
  await ask('First.');
  await ask('Second.');
  server.push('C.', 'D.');
  const rewind = agent.log.append({ type: 'rewind', to: logged('input')[1].seq });
  await ask('Third.');
  expect(server.requests[4].text).not.toContain('Second.');
  expect(thinkingIn(server.requests[4])).toEqual(['About a.']);

  agent.log.append({ type: 'rewind', to: rewind.seq });
  await ask('Fourth.');
  expect(server.requests[5].text).not.toContain('Third.');
  expect(thinkingIn(server.requests[5])).toEqual(['About a.', 'About b.']);
});

test('a rewrite drops the thinking that it made stale, and keeps later thinking', async () => {
  const { agent, ask, server, logged } = await bareAgent([step('a'), step('b'), 'A.']);
  await ask();
  server.push(step('c'), 'B.');
  agent.log.append({ type: 'rewrite', stubs: { [logged('result')[0].callId]: '[old]' } });
  await ask();
  const results = server.requests[4].allResults.map(({ text }) => text);
  expect(results).toEqual(['[old]', 'noted b', 'noted c']);
  expect(thinkingIn(server.requests[4])).toEqual(['About c.']);
});

test.each(['input', 'result', 'reply', 'prefix'])(
  'a conversation whose first %s line is damaged goes on, and thinking is stripped once',
  async (type) => {
    const script = [step('a'), step('b'), 'A.', step('c'), 'B.'];
    const features = [{ name: 'changing', prompt: () => String(Math.random()) }];
    const { agent, ask, open, server } = await bareAgent(script, { features, mayBeRefused: true });
    await ask();
    await agent.close();
    const file = logFile(agent.log.folder);
    writeFileSync(file, readFileSync(file, 'utf8').replace(`"type":"${type}"`, '\0\0'));

    expect(await ask('Go on.', await open())).toEqual({ reason: 'done' });
    expect(server.refused).toMatchObject([{ reason: expect.stringContaining('signature') }]);
    expect(thinkingIn(server.requests[4])).toEqual(['About c.']);
  },
);
