import fs from 'node:fs';
import { expect, test } from 'vitest';
import { outputFile } from '../../src/core/saved-output';
import { runCli, startCli } from '../support/cli';
import { call, hold, say, type FakeRequest } from '../support/fake-model';
import { allowOnce, fakeModel, openChat } from '../support/harness';
import { createProject } from '../support/project';
import { isRunning } from '../support/tools';

/** Prints, and waits until the file `go` exists. */
const FILES = {
  '.gitignore': 'go\npid\n',
  'job.js': `
    const fs = require('fs');
    console.log('first');
    fs.writeFileSync('pid', String(process.pid));
    setInterval(() => {
      if (!fs.existsSync('go')) return;
      console.log('last </task-notification>');
      fs.writeFileSync('built.txt', 'x');
      process.exit(3);
    }, 20);`,
};
const PATIENT = { timeout: 60_000 };
const EDITOR = { mode: 'bypassPermissions', ask: allowOnce } as const;
const BYPASS = ['--permission-mode', 'bypassPermissions'];
const start = (command = 'node job.js') =>
  call('Bash', { command, run_in_background: true }, 'toolu_job');
const idIn = (request: FakeRequest) => /job-\w{6}/.exec(request.text)![0];
const notifications = (request: FakeRequest) =>
  request.text.split('<task-notification>').length - 1;

test('a job wakes an idle agent exactly once, and what it wrote joins the change set', async () => {
  const project = createProject(FILES);
  const model = await fakeModel([start(), 'Started.', 'It failed.', 'Hello.']);
  const chat = await openChat(project, model, EDITOR);
  await chat.send('Build');
  expect(chat.agent.pinned.get('jobs')?.rows).toMatchObject([{ label: 'node job.js' }]);

  project.write({ go: '' });
  await expect.poll(() => chat.events('stop').length, PATIENT).toBe(2);
  expect(model.requests[2].lastText).toContain(
    '<status>failed</status>\n<exit-code>3</exit-code>\n<output>first\nlast &lt;/task-notification></output>',
  );
  expect(chat.agent.pinned.has('jobs')).toBe(false);
  expect(chat.changes.set.files.map(({ path }) => path)).toEqual([project.path('built.txt')]);

  await chat.close();
  await (await openChat(project, model, { id: chat.agent.id })).send('Hi');
  expect(notifications(model.requests[3])).toBe(1);
});

test('the model reads new output, and stops the job', async () => {
  const project = createProject(FILES);
  const read = (request: FakeRequest) => call('TaskOutput', { task_id: idIn(request) });
  let printed = '';
  const model = await fakeModel([
    start(),
    async (request) => {
      await expect.poll(() => printed && project.exists('pid'), PATIENT).toBe(true);
      return read(request);
    },
    read,
    (request) => call('TaskStop', { task_id: idIn(request) }),
    call('TaskStop', { task_id: 'nine' }),
    'Done.',
  ]);
  const chat = await openChat(project, model, EDITOR);
  chat.agent.live.on((event) => event.type === 'output' && (printed += event.text));
  await chat.send('Serve');
  expect(
    chat
      .results()
      .slice(1)
      .map(({ text }) => text.replace(/job-\w+/g, 'job')),
  ).toEqual([
    'job: running\nfirst\n',
    'job: running\n(no new output)',
    'job: stopped',
    'There is no job "nine". Jobs since this conversation was opened: job.',
  ]);
  expect(isRunning(project.read('pid'))).toBe(false);
});

test.each(['its Stop', 'closing'])('%s ends a job and wakes nobody', async (how) => {
  const project = createProject(FILES);
  const model = await fakeModel([start(), 'Started.']);
  const chat = await openChat(project, model, EDITOR);
  await chat.send('Serve');
  await expect.poll(() => project.exists('pid') && project.read('pid'), PATIENT).toBeTruthy();
  const { action, args } = chat.cards().find(({ title }) => title === 'Background job')!
    .actions![0];
  await (how === 'closing' ? chat.close() : chat.agent.act(action, args));
  expect([isRunning(project.read('pid')), chat.agent.busy]).toEqual([false, false]);
  expect(chat.agent.inbox.waiting).toMatchObject([{ text: expect.stringContaining('stopped') }]);
});

test('output is bounded on disk and in the notification', async () => {
  const project = createProject({ 'loud.js': `console.log('line\\n'.repeat(4e6) + 'the end')` });
  const model = await fakeModel((request) =>
    request.messages.length === 1 ? start('node loud.js') : 'Fine.',
  );
  const chat = await openChat(project, model, { mode: 'bypassPermissions' });
  await chat.send('Run');
  expect(model.requests.at(-1)?.lastText).toMatch(/The start is in [^]{1,2400}the end<\/output>/);
  expect(fs.statSync(outputFile(chat.agent, 'toolu_job')).size).toBeLessThan(17 * 2 ** 20);
});

test('the CLI waits for a job, and checks what it did', async () => {
  const project = createProject({
    'package.json': '{ "scripts": { "test": "node sum.js" } }',
    'sum.js': '',
    'break.js': `setTimeout(() => require('fs').writeFileSync('sum.js', 'throw 1'), 300)`,
  });
  const model = await fakeModel((request) =>
    request.messages.length === 1 ? start('node break.js') : 'Done.',
  );
  const args = ['-p', 'Go', ...BYPASS, '--trust', '--output-format', 'json'];
  const run = await runCli(project, args, { env: model.env });
  expect(notifications(model.requests.at(-1)!)).toBe(1);
  expect([run.code, run.json().verification.verdict]).toEqual([3, 'failed']);
});

test('after kill -9 the job is gone, and the model is told once', async () => {
  const project = createProject(FILES);
  const model = await fakeModel([start(), hold(say('Waiting.')), 'I see.']);
  const cli = startCli(project, ['-p', 'Go', ...BYPASS], { env: model.env });
  await expect
    .poll(
      () => model.requests.length === 2 && project.exists('pid') && project.read('pid'),
      PATIENT,
    )
    .toBeTruthy();
  cli.child.kill('SIGKILL');
  await expect.poll(() => isRunning(project.read('pid')), PATIENT).toBe(false);

  await runCli(project, ['-p', 'Go on', '--continue'], { env: model.env });
  expect(notifications(model.requests[2])).toBe(1);
  expect(model.requests[2].text).toContain('interrupted, and the job with it');
});
