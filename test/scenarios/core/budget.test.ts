import { expect, test } from 'vitest';
import { createModel, connectionFromEnv } from '../../../src/models';
import { bareAgent } from '../../support/bare-agent';
import { call, startFakeModel } from '../../support/fake-model';

/** 100,000 tokens, which cost one dollar. */
const usage = {
  input_tokens: 0,
  cache_creation_input_tokens: 0,
  cache_read_input_tokens: 0,
  output_tokens: 100_000,
};
const endless = () => [call('Note', { text: 'more' }), { usage }];

test.each([
  ['max_steps', { maxSteps: 3 }],
  ['max_tokens', { maxTokens: 250_000 }],
  ['max_cost', { maxCostUsd: 2.5 }],
])('%s stops the run, and the next message has a new budget', async (reason, limits) => {
  const { ask, notes, server } = await bareAgent(endless, { limits });
  expect(await ask()).toEqual({ reason, detail: expect.stringContaining('raise the limit') });
  expect(notes).toHaveLength(3);
  await ask();
  expect(server.requests).toHaveLength(6);
});

test('work that ends with the last step is done', async () => {
  const { ask } = await bareAgent([endless(), 'Done.'], { limits: { maxSteps: 2 } });
  expect(await ask()).toEqual({ reason: 'done' });
});

test("children side by side share their parent's steps", async () => {
  const { agent, ask, open, server } = await bareAgent(endless, { limits: { maxSteps: 5 } });
  const children = await Promise.all(['a', 'b', 'c'].map((id) => open(id, agent, {})));
  const stops = await Promise.all(children.map((child) => ask('Go.', child)));
  expect(stops.map(({ reason }) => reason)).toEqual(Array(3).fill('max_steps'));
  expect(server.requests).toHaveLength(5);
});

test("a child spends its parent's dollars", async () => {
  const { agent, ask, open } = await bareAgent(endless, { limits: { maxCostUsd: 2 } });
  await ask('Go.', await open('child', agent, {}));
  expect(agent.budget.exhausted()?.reason).toBe('max_cost');
});

test('a limit in dollars that cannot hold, for want of a price, is pointed out once', async () => {
  const { agent, ask, logged } = await bareAgent([], { limits: { maxCostUsd: 1 } });
  const local = await startFakeModel([endless(), 'Done.'], { personality: 'compatible' });
  agent.model = createModel(connectionFromEnv(local.env)!, 'local-coder');
  await ask();
  await local.close();
  expect(logged('notice')).toMatchObject([{ text: expect.stringMatching(/price of local-coder/) }]);
});
