import { expect, test } from 'vitest';
import { runCli } from '../../support/cli';
import { fakeModel } from '../../support/harness';
import { createProject } from '../../support/project';
import { filesOf, node } from './kits';
import { policy, writes } from './support';

const BROKEN = { [node.source]: node.add('a - b') };

test('bridle verify judges uncommitted work with no model, and keeps no conversation', async () => {
  const project = createProject(filesOf(node));
  const verify = (...args: string[]) => runCli(project, ['verify', ...args]);
  expect(await verify()).toMatchObject({ code: 0, stdout: expect.stringContaining('no changes') });

  project.write(BROKEN);
  expect(await verify()).toMatchObject({ code: 3, stdout: expect.stringContaining('--trust') });
  const below = await runCli(project, ['verify'], { cwd: project.path('test') });
  expect(below.stdout).toContain('Run from the root');
  const failed = await verify('--trust');
  expect(failed.code).toBe(3);
  expect(failed.stdout).toMatch(/Checks failed[^]*adds \(test\/add\.test\.js:6\)[^]*-1 !== 5/);
  expect(failed.stderr).toContain('$ node --test');
  expect(project.exists(`../${/Full log: .*(user.*)/.exec(failed.stdout)![1]}`)).toBe(true);

  project.write({ [node.source]: node.add('b + a') });
  const passed = await verify('--trust', '--format', 'json');
  expect([passed.code, passed.json().verdict]).toEqual([0, 'verified']);
  expect((await runCli(project, ['undo'])).code).toBe(2);
});

test.for([
  ['no repository', createProject.bind(null, {}, { git: false }), 'git init'],
  ['a wrong setting', createProject.bind(null, policy({ tests: 'x' })), 'policy.json:1'],
] as const)('bridle verify names the cause for %s', async ([, create, cause]) => {
  const run = await runCli(create(), ['verify', '--trust']);
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test.for([
  ['broken work', filesOf(node), ['--trust'], 3, 'failed'],
  ['checks that may not run', filesOf(node), [], 3, 'unverified'],
  ['a project with no check', {}, [], 0, 'unverified'],
] as const)('bridle -p after %s', async ([, files, flags, code, verdict]) => {
  const project = createProject(files);
  const model = await fakeModel(() => 'Done. All tests pass.');
  model.push(writes(project, BROKEN));
  const args = [
    '-p',
    'Go',
    '--permission-mode',
    'acceptEdits',
    '--output-format',
    'json',
    ...flags,
  ];
  const run = await runCli(project, args, { env: model.env });
  expect([run.code, run.json().verification.verdict]).toEqual([code, verdict]);
});
