import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { CLI, runCli, startCli } from '../support/cli';
import { call, fail, hold, say } from '../support/fake-model';
import { fakeModel } from '../support/harness';
import { createProject } from '../support/project';

const JSON_OUTPUT = ['--output-format', 'json'];
const TOUCH = `node -e "require('fs').writeFileSync('made.txt', '')"`;

describe('output', () => {
  test('the result goes to stdout and progress to stderr', async () => {
    const model = await fakeModel([
      [say('Looking.'), call('Bash', { command: 'pwd' })],
      'All done.',
    ]);
    const args = ['-p', 'Look', '--allowedTools', 'Bash'];
    const run = await runCli(createProject(), args, { env: model.env });
    expect(run).toMatchObject({ code: 0, stdout: 'All done.\n', stderr: 'Looking.\n> Bash pwd\n' });
  });

  test('json has the result, the cost and what was refused', async () => {
    const project = createProject();
    const model = await fakeModel([call('Bash', { command: TOUCH }, 'toolu_1'), 'I may not.']);
    const run = await runCli(project, ['-p', 'Make it', ...JSON_OUTPUT], { env: model.env });

    expect(run.code).toBe(0);
    expect(project.exists('made.txt')).toBe(false);
    expect(run.json()).toMatchObject({
      type: 'result',
      subtype: 'success',
      is_error: false,
      num_turns: 2,
      stop_reason: 'end_turn',
      result: 'I may not.',
      permission_denials: [
        { tool_name: 'Bash', tool_use_id: 'toolu_1', tool_input: { command: TOUCH } },
      ],
    });
    expect(run.json().total_cost_usd).toBeGreaterThan(0);
    expect(run.json().modelUsage['claude-sonnet-5-6'].costUSD).toBe(run.json().total_cost_usd);
  });

  test('stream-json gives init, each message, then the result', async () => {
    const model = await fakeModel([call('Bash', { command: 'pwd' }), 'Done.']);
    const args = ['-p', 'Look', '--output-format', 'stream-json', '--verbose'];
    const run = await runCli(createProject(), args, { env: model.env });
    const lines = run.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

    expect(lines.map((line) => line.type)).toEqual([
      ...['system', 'assistant', 'user', 'assistant', 'result'],
    ]);
    expect(lines[0]).toMatchObject({ subtype: 'init', permissionMode: 'default' });
    expect(lines[2].message.content[0].tool_use_id).toBe(lines[1].message.content[0].id);
  });

  test('a large result reaches a slow reader whole', async () => {
    const project = createProject();
    const long = 'word '.repeat(60_000).trim();
    const model = await fakeModel([{ ...say(long), chunkSize: 10_000 }]);
    const child = spawn(process.execPath, [CLI, '-p', 'Talk', ...JSON_OUTPUT], {
      cwd: project.root,
      env: { ...process.env, ...model.env },
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    await once(child.stdout, 'readable');
    await new Promise((resolve) => setTimeout(resolve, 300));
    expect(JSON.parse(await text(child.stdout)).result).toBe(long);
  });
});

describe('input', () => {
  test('piped input is context, or the prompt if there is none', async () => {
    const project = createProject();
    const model = await fakeModel(['One.', 'Two.']);
    await runCli(project, ['-p', 'Explain'], { env: model.env, stdin: 'TypeError: nö' });
    await runCli(project, ['-p'], { env: model.env, stdin: 'Just this' });
    expect(model.requests[0].lastText).toContain('<stdin>\nTypeError: nö\n</stdin>\nExplain');
    expect(model.requests[1].lastText).toMatch(/Just this$/);
  });

  test('piped input of over 50 MB is refused', async () => {
    const { env } = await fakeModel();
    const stdin = 'y\n'.repeat(26e6);
    expect(await runCli(createProject(), ['-p', 'Explain'], { env, stdin })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('larger than 50 MB'),
    });
  });

  test('a stdin that is left open does not hang the run', async () => {
    const project = createProject();
    const model = await fakeModel(['Done.']);
    const env = { ...process.env, ...model.env };
    const child = spawn(process.execPath, [CLI, '-p', 'Hello'], { cwd: project.root, env });
    expect(await text(child.stdout)).toBe('Done.\n');
  });

  test('--continue takes the latest conversation, and --resume the named one', async () => {
    const project = createProject();
    const model = await fakeModel(() => say('Noted.'));
    const send = (...args: string[]) => runCli(project, ['-p', ...args], { env: model.env });
    const { session_id } = (await send('apples', ...JSON_OUTPUT)).json();
    await send('pears');
    await send('And?', '--continue');
    await send('And?', '--resume', session_id);

    const fruit = model.requests.slice(2).map((request) => request.text.match(/apples|pears/g));
    expect(fruit).toEqual([['pears'], ['apples']]);
  });

  test('--allowedTools takes several rules in one argument', async () => {
    const project = createProject();
    const model = await fakeModel([call('Bash', { command: TOUCH }), 'Made.']);
    const args = ['-p', 'Make it', '--allowedTools', 'Bash(git log *), Bash'];
    await runCli(project, args, { env: model.env });
    expect(project.exists('made.txt')).toBe(true);
  });
});

describe('exit codes', () => {
  test.each([
    [['-p', 'x', '--max-turns', 'many'], 'whole number above 0'],
    [['-p', 'x', '--permission-mode', 'yolo'], 'acceptEdits'],
    [['-p', 'x', '--continue'], 'no earlier conversation'],
    [['-p'], 'no prompt'],
    [['fix it'], 'needs -p'],
  ])('2 for the wrong call %j', async (args, message) => {
    const run = await runCli(createProject(), args, { env: (await fakeModel()).env });
    expect(run).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });

  test('2 without a model', async () => {
    const run = await runCli(createProject(), ['-p', 'x']);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('ANTHROPIC_API_KEY') });
  });

  test('1 when the model fails on every try', async () => {
    const model = await fakeModel(() => fail(529, 'Overloaded', { 'retry-after': '0' }));
    const run = await runCli(createProject(), ['-p', 'x', ...JSON_OUTPUT], { env: model.env });
    expect(run.code).toBe(1);
    expect(run.stderr).toContain('Retry 1 of');
    expect(run.json()).toMatchObject({ subtype: 'error_during_execution', is_error: true });
  });

  test.each([
    [['--max-turns', '2'], 'error_max_turns', 2],
    [['--max-budget-usd', '0.000001'], 'error_max_budget_usd', 1],
  ])('4 at the limit %j', async (limit, subtype, requests) => {
    const model = await fakeModel(() => call('Bash', { command: 'pwd' }));
    const args = ['-p', 'x', ...limit, ...JSON_OUTPUT];
    const run = await runCli(createProject(), args, { env: model.env });
    expect([run.code, run.json().subtype, model.requests.length]).toEqual([4, subtype, requests]);
  });

  test.skipIf(process.platform === 'win32')('1 after Ctrl+C, with a result', async () => {
    const held = hold(say('Never.'));
    const model = await fakeModel([held]);
    const cli = startCli(createProject(), ['-p', 'x', ...JSON_OUTPUT], { env: model.env });
    await held.reached;
    cli.child.kill('SIGINT');
    const run = await cli.done;
    expect([run.code, run.json().errors]).toEqual([1, ['Stopped.']]);
  });
});
