import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { call } from '../../support/fake-model';
import { isRunning, toolChat, until } from '../../support/tools';

/** A grandchild that ignores TERM, and one in a process group of its own. */
const TREE = `echo started
sh -c 'trap "" TERM; echo $$ >>pids; exec sleep 600' &
set -m
sh -c 'echo $$ >>pids; exec sleep 600' &
wait`;

async function shell(...args: Parameters<typeof toolChat>) {
  const tools = await toolChat(...args);
  const { project, use } = tools;
  return {
    ...tools,
    bash: (command: string, more = {}) => use('Bash', { command, ...more }),
    pids: () => (project.exists('pids') ? project.read('pids').trim().split('\n') : []),
  };
}

test('gives both streams in order, without colours, and the exit code', async () => {
  const { bash } = await shell();
  const command = String.raw`echo "it's 1"; printf '\033[31m2\033[0m\n' >&2; printf '5%%\r100%%\n'; exit 3`;
  expect(await bash(command)).toMatchObject({
    isError: true,
    text: "it's 1\n2\n100%\n[Exit code 3]",
  });
  expect((await bash('cat <<END\n日本\nEND\n# a comment')).text).toBe('日本');
  expect((await bash('if then')).text).toMatch(/syntax error.*Exit code/s);
});

test('keeps its working folder while that is in the workspace', async () => {
  const { project, bash } = await shell({ 'a b/file': '' });
  await bash('cd "a b" && false');
  expect((await bash('ls')).text).toBe('file');
  expect((await bash('cd ../..')).text).toContain('outside the workspace');
  await bash('cd "a b"');
  fs.rmSync(project.path('a b'), { recursive: true });
  expect((await bash('basename "$PWD"')).text).toMatch(/^project/);
});

test('never waits on stdin, a pager or an editor', async () => {
  const { project, model, bash } = await shell({ 'a.txt': '' }, { git: true });
  project.git('config', 'core.pager', 'sleep 600');
  project.git('config', 'core.editor', 'sleep 600; :');
  const command = 'cat; read line; git --paginate log; git commit --allow-empty';
  expect((await bash(command)).text).toMatch(/Start.*empty commit message/s);

  await bash(command, { run_in_background: true });
  await until(() => /<task-notification>.*empty commit message/s.test(model.requests.at(-1)!.text));
});

test("the user's login shell and prompt play no part", async () => {
  const { project, bash } = await shell();
  vi.stubEnv('SHELL', '/usr/bin/fish');
  for (const file of ['.bashrc', '.bash_profile']) {
    fs.writeFileSync(path.join(project.userHome, file), 'echo Welcome; read answer; exit 9');
  }
  expect((await bash('x=1; echo $x; exit 4')).text).toBe('1\n[Exit code 4]');
});

test("passes on neither the model's key nor the editor's own switches", async () => {
  const { bash } = await shell();
  vi.stubEnv('ANTHROPIC_API_KEY', 'key');
  vi.stubEnv('ELECTRON_RUN_AS_NODE', '1');
  expect((await bash('echo "<$ANTHROPIC_API_KEY$ELECTRON_RUN_AS_NODE>"')).text).toBe('<>');
});

test('returns when the shell exits, and ends what it left with the conversation', async () => {
  const { chat, bash, pids } = await shell();
  expect((await bash('sleep 600 & echo $! >pids; echo done')).text).toBe('done');
  expect(isRunning(pids()[0])).toBe(true);
  await chat.close();
  await until(() => !isRunning(pids()[0]));
});

test('streams its output, and Stop ends the whole tree and keeps the output', async () => {
  const { chat, model, pids } = await shell();
  let streamed = '';
  chat.agent.live.on((event) => void (event.type === 'output' && (streamed += event.text)));
  model.push(call('Bash', { command: TREE }));
  const run = chat.send('Go.');
  await until(() => streamed.includes('started') && pids().length === 2);
  chat.agent.stop();
  expect(await run).toEqual({ reason: 'stopped' });
  await until(() => !pids().some(isRunning));

  await chat.send('What happened?');
  expect(model.requests[1].results[0].text).toMatch(/^started\n.*Stopped/s);
});

test('a timeout ends the command', async () => {
  const { bash } = await shell();
  expect((await bash('sleep 600', { timeout: 50 })).text).toContain('Timed out after 0.05 s');
});

test('long output goes to a file that Read and Grep reach without asking', async () => {
  const { chat, use, bash } = await shell();
  const { text } = await bash('seq 100000');
  expect(text).toMatch(/^1\n2\n.*characters cut.*\n99999\n100000$/s);
  expect(text.length).toBeLessThan(15_000);

  chat.guard.mode = 'default';
  const file = /the whole in (.+)\]/.exec(text)![1];
  const read = await use('Read', { file_path: file, offset: 50_000, limit: 1 });
  expect(read.text).toMatch(/^50000\t50000\n/);
  const found = await use('Grep', { pattern: '^\\d+$', path: file, output_mode: 'count' });
  expect(found.text).toBe(`${file}:100000`);
});

test('output is on disk, not in memory, while the command still runs', async () => {
  const { project, chat, bash } = await shell();
  let shown = 0;
  chat.agent.live.on((event) => void (event.type === 'output' && (shown += event.text.length)));
  const result = bash('yes 123456789 | head -c 20000000; until [ -e go ]; do sleep 0.02; done');
  const folder = `${chat.agent.log.folder}/output`;
  const saved = () => fs.readdirSync(folder).map((name) => fs.statSync(`${folder}/${name}`).size);
  await until(() => fs.existsSync(folder) && saved()[0] === 20_000_000);
  project.write({ go: '' });
  expect((await result).text.length).toBeLessThan(15_000);
  expect(shown).toBeLessThan(5_000_000);
});
