import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { TaskBoard } from '../../src/features/tasks/board';
import { call } from '../support/fake-model';
import { fakeModel, openChat } from '../support/harness';
import { createProject } from '../support/project';

const create = (subject: string, blockedBy?: string[]) =>
  call('Tool', { name: 'TaskCreate', input: { subject, description: `Do ${subject}`, blockedBy } });
const update = (taskId: string, change: object) => call('TaskUpdate', { taskId, ...change });
const CHAIN = [create('schema'), create('api', ['1']), create('page', ['2'])];

async function resultsAfterChain(...calls: ReturnType<typeof call>[]) {
  const chat = await openChat(createProject(), await fakeModel([CHAIN, calls, 'Done.']));
  await chat.send('Plan it');
  return {
    chat,
    texts: chat
      .results()
      .slice(3)
      .map((result) => result.text),
  };
}

test('a blocked task cannot start until what it waits for is completed', async () => {
  const { texts } = await resultsAfterChain(
    update('2', { status: 'in_progress' }),
    update('1', { status: 'completed' }),
    update('2', { status: 'in_progress', owner: 'backend' }),
  );
  expect(texts).toEqual([
    'Task #2 waits for #1. Complete what it depends on first.',
    '#1 [completed] schema\nNow ready: #2.',
    '#2 [in_progress] api (owner: backend)',
  ]);
});

test('a failed task marks all downstream, in the list and in the checklist', async () => {
  const { chat, texts } = await resultsAfterChain(
    update('1', { status: 'failed' }),
    call('TaskList'),
  );
  expect(texts[0]).toContain('These cannot start while it has failed: #2, #3.');
  expect(texts[1]).toContain('#3 [pending] page (cannot start: #1 failed)');
  const rows = chat.agent.pinned.get('tasks')!.rows!;
  expect(rows.map((row) => row.status)).toEqual(['error', 'warning', 'warning']);
});

test('cycles and unknown ids are refused with the cause, and change nothing', async () => {
  const { texts } = await resultsAfterChain(
    update('1', { addBlockedBy: ['3'], owner: 'x' }),
    update('1', { addBlockedBy: ['9'] }),
    call('TaskGet', { taskId: 1 }),
  );
  expect(texts[0]).toContain('cycle: #1 waits for #3 waits for #2 waits for #1');
  expect(texts[1]).toBe('There is no task #9. The tasks are #1, #2, #3.');
  expect(texts[2]).toBe('#1 [pending] schema\nDo schema');
});

test('the model is reminded once after some steps without an update', async () => {
  const look = call('Bash', { command: 'pwd' });
  const model = await fakeModel([create('schema'), ...Array(6).fill(look), 'Done.']);
  const chat = await openChat(createProject(), model, { allowedTools: ['Bash'] });
  await chat.send('Go');
  const reminded = model.requests.map((request) => request.lastText.includes('out of date'));
  expect(reminded).toEqual([false, false, false, false, true, false, false, false]);
});

test('tasks are back when the conversation is resumed', async () => {
  const project = createProject();
  const model = await fakeModel([CHAIN, 'Planned.']);
  const first = await openChat(project, model);
  await first.send('Plan it');
  await first.close();
  const second = await openChat(project, model, { id: first.agent.id });
  expect(second.agent.pinned.get('tasks')?.detail).toBe('0 of 3 done');
});

test('8 processes race for 200 tasks, and each task is claimed exactly once', async () => {
  const { base } = createProject({}, { git: false });
  const board = new TaskBoard(base);
  for (let n = 0; n < 200; n++) await board.create({ subject: `Task ${n}`, description: '' });

  const racer = path.join(base, 'racer.cjs');
  const contents = `
    import { TaskBoard } from '../../src/features/tasks/board';
    (async () => {
      const [folder, owner] = process.argv.slice(2);
      const board = new TaskBoard(folder);
      for (let task; (task = await board.claim(owner)); ) console.log(task.id + ' ' + owner);
    })();`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  await build({
    stdin,
    outfile: racer,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
  });

  const owners = Array.from({ length: 8 }, (_, n) => `racer-${n}`);
  const race = (owner: string) => promisify(execFile)(process.execPath, [racer, base, owner]);
  const printed = await Promise.all(owners.map(race));
  const claims = printed.flatMap(({ stdout }) => stdout.split('\n').filter(Boolean));
  const stored = (await board.list()).map((task) => `${task.id} ${task.owner}`);
  expect(claims.toSorted()).toEqual(stored.toSorted());
  expect(new Set(claims.map((claim) => claim.split(' ')[1])).size).toBeGreaterThan(1);
});
