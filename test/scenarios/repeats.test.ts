import { expect, test } from 'vitest';
import { call } from '../support/fake-model';
import { toolChat } from '../support/tools';

test.each([
  ['fails', call('Read', { file_path: 'gone.txt' })],
  ['is not valid', call('Read', { path: 5 })],
])('a model that repeats a call that %s is warned, then stopped', async (_, failing) => {
  const { chat, model } = await toolChat();
  model.push(...Array(7).fill(failing));
  expect((await chat.send('Go.')).detail).toContain('same call 6 times');
  const warned = model.requests.map(({ lastText }) => lastText.includes('Do something else'));
  expect(warned).toEqual([false, false, false, true, false, false]);
  expect(await chat.send('Try once more.')).toEqual({ reason: 'done' });
});

test('a call that works gets one warning, and different calls none', async () => {
  const { chat, model } = await toolChat({ 'a.txt': 'a' });
  const names = [...'aaaaaaabcdefgh'];
  model.push(...names.map((name) => call('Read', { file_path: `${name}.txt` })));
  expect(await chat.send('Go.')).toEqual({ reason: 'done' });
  expect(model.requests.at(-1)?.text.match(/You made the same call.*result/g)).toHaveLength(1);
});
