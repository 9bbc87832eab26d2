import { expect, test } from 'vitest';
import { call } from '../../support/fake-model';
import { allowOnce } from '../../support/harness';
import { reference, startReference } from '../../support/mcp';
import { never, openWith } from './support';

const DOCUMENT = 'demo://resource/static/document/architecture.md';

test.for([
  ['stdio', async () => reference],
  [
    'streamable HTTP',
    async () => ({ type: 'http', url: (await startReference('streamableHttp')).url }),
  ],
  ['SSE, found by falling back', async () => ({ url: (await startReference('sse')).url })],
] as const)('the official reference server works over %s', async ([, entry]) => {
  const chat = await openWith({ ref: await entry() });

  // The first message comes before the server has started.
  expect(await chat.say('/mcp__ref__args-prompt "New York" New York State')).toContain(
    "What's weather in New York, New York State?",
  );
  expect((await chat.use('mcp__ref')).text).toContain('- mcp__ref__get-sum: ');
  expect(JSON.parse((await chat.use('mcp__ref__get-sum')).text).input_schema.required).toEqual([
    'a',
    'b',
  ]);
  expect((await chat.use('mcp__ref__get-sum', { a: 2, b: 40 })).text).toContain('is 42');
  expect((await chat.use('mcp__ref__get-sum', { a: 2 })).text).toMatch(/Required[^]*"properties"/);
  expect(await chat.use('mcp__ref__get-sum', { a: 2, b: 'x' })).toMatchObject({ isError: true });
  expect((await chat.use('mcp__ref__get-tiny-image', {})).content[1]).toMatchObject({
    source: { media_type: 'image/png' },
  });

  expect((await chat.use('mcp__ref__read_resource', {})).text).toContain('/text/{resourceId}');
  expect(chat.mcp.resources('ARCHI').map(({ name }) => name)).toEqual([`ref:${DOCUMENT}`]);
  await chat.say(`Sum up @ref:${DOCUMENT}, not @ref:demo://none or @other:thing.`);
  const { attachments } = chat.events('input').findLast(({ source }) => source === 'user')!;
  expect(attachments!.map(({ label }) => label)).toEqual([`ref:${DOCUMENT}`]);
  expect(JSON.stringify(chat.model.requests.at(-1)!.body)).toMatch(
    /# Everything Server . Architecture/,
  );
  expect(chat.notices()).toEqual([expect.stringContaining('@ref:demo://none was not attached')]);

  expect((await chat.send('/mcp__ref__args-prompt')).detail).toBe(
    'The argument city is missing. Write: /mcp__ref__args-prompt <city> [state]',
  );
  expect((await chat.send('/mcp__ref__nope')).detail).toContain('/mcp__ref__simple-prompt');
});

test('a remote server that has lost the session is connected again, and no call is repeated', async () => {
  const remote = await startReference('streamableHttp');
  const chat = await openWith({ ref: { url: remote.url } });
  await chat.mcp.settle(never);
  await remote.restart();
  expect((await chat.use('mcp__ref__echo', { message: 'one' })).text).toContain('was lost');
  expect((await chat.use('mcp__ref__echo', { message: 'two' })).text).toBe('Echo: two');
});

test('calls and mentions pass the policy, also those of a child agent', async () => {
  const chat = await openWith(
    { ref: reference },
    {
      mode: 'default',
      ask: allowOnce,
      disallowedTools: ['mcp__ref__get-sum', 'mcp__ref__read_resource'],
    },
  );
  expect((await chat.use('mcp__ref__echo', { message: 'hi' })).text).toBe('Echo: hi');
  expect(chat.questions.map(({ title }) => title)).toEqual([
    'Start the MCP server ref?',
    'Call echo on ref?',
  ]);
  expect((await chat.use('mcp__ref__get-sum', { a: 1, b: 1 })).isError).toBe(true);
  expect(await chat.say(`Read @ref:${DOCUMENT}`)).not.toContain('The user attached');

  const child = await chat.spawn({ name: 'helper', prompt: 'Help.' });
  chat.model.push(call('mcp__ref__get-sum', { a: 1, b: 1 }), (request) => {
    return `Failed: ${request.results[0].text}`;
  });
  await child.send({ source: 'user', text: 'Add' });
  expect(child.log.events.filter(({ type }) => type === 'call')).toEqual([]);
  expect(chat.events('call').map(({ name }) => name)).toEqual(['mcp__ref__echo']);
});
