import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { runCli } from '../../support/cli';
import { call } from '../../support/fake-model';
import { allowOnce, fakeModel, openChat } from '../../support/harness';
import { createProject } from '../../support/project';

const policy = (sandbox = {}, permissions = {}) => ({
  '.bridle/policy.json': JSON.stringify({ sandbox: { enabled: true, ...sandbox }, permissions }),
});
const bash = (command: string, more = {}) => [call('Bash', { command, ...more })];

describe.skipIf(process.platform === 'win32')('the sandbox', () => {
  test('the built CLI writes only in the workspace and reads no denied file, with no prompt', async () => {
    const project = createProject({
      ...policy({}, { deny: ['Read(private/**)', 'Edit(vendor/**)'] }),
      '.gitignore': '.env\nprivate\n',
      '.env': 'NOTE=plain-env-text\n',
      'app/[id]/.env': 'NOTE=plain-nested-text\n',
      'private/notes.txt': 'plain-private-text\n',
      'vendor/lib.js': 'original',
      // A script, so that it is the sandbox that refuses, and not a rule.
      'job.sh': [
        'echo made > inside.txt',
        'echo temp-works > "$TMPDIR/t" && cat "$TMPDIR/t"',
        'cat .env app/*/.env private/notes.txt',
        'git status --short',
        'echo {} > .bridle/policy.json',
        'echo {} > .claude/settings.local.json',
        'echo x > .git/hooks/pre-commit',
        'echo x > vendor/lib.js',
        'echo x > ../outside.txt',
      ].join('\n'),
    });
    const model = await fakeModel([bash('sh job.sh'), 'Done.']);
    const { code, stderr } = await runCli(project, ['-p', 'Go', '--trust'], { env: model.env });
    expect(code, stderr).toBe(0);

    const { text } = (await model.request(1)).results[0];
    expect(text).toContain('temp-works');
    expect(text).toMatch(/outside.txt: (Read-only file system|Operation not permitted)/);
    expect(text).toContain('It ran in the sandbox');
    expect(text).not.toContain('plain-');
    expect(text.match(/^\?\? .*/gm)).toEqual(['?? inside.txt']);
    expect(project.git('status', '--short')).toBe('?? inside.txt');
    expect(['../outside.txt', '.git/hooks/pre-commit'].filter(project.exists)).toEqual([]);
  });

  test('the network is an allow-list, and leaving the sandbox asks in every mode', async () => {
    const [listed, unlisted] = [await serve('listed answer'), await serve('other answer')];
    const project = createProject(policy({ network: { allowedDomains: [listed] } }), {
      git: false,
    });
    const get = (host: string, proxy: string) =>
      `curl -s -m 20 --noproxy '${proxy}' http://${host}/`;
    const model = await fakeModel([
      bash([get(listed, ''), get(unlisted, ''), get(unlisted, '*')].join('; ')),
      bash('echo x > ../outside.txt', { dangerouslyDisableSandbox: true }),
      'Done.',
    ]);
    const chat = await openChat(project, model, { ask: allowOnce, mode: 'bypassPermissions' });
    await chat.send('Go');

    expect(chat.results()[0].text).toContain('listed answer');
    expect(chat.results()[0].text).not.toContain('other answer');
    expect(chat.questions.map(({ reason }) => reason)).toEqual([
      'It would run outside the sandbox.',
    ]);
    expect(project.exists('../outside.txt')).toBe(true);
  });

  test('the folder and the exit code carry over, and a timeout ends the command', async () => {
    const project = createProject({ ...policy(), 'sub/a': '' }, { git: false });
    const steps = [bash('cd sub; (exit 7)'), bash('sleep 600', { timeout: 2000 })];
    const chat = await openChat(project, await fakeModel([...steps, 'Done.']));
    await chat.send('Go');
    expect(chat.results().map(({ summary }) => summary)).toEqual(['exit code 7', 'timed out']);
    expect(chat.agent.cwd).toBe(project.path('sub'));
  });

  test.runIf(process.platform === 'linux')(
    'if it cannot start, nothing runs outside it',
    async () => {
      const project = createProject(policy(), { git: false });
      const broken = path.join(project.base, 'bwrap');
      fs.writeFileSync(broken, '#!/bin/sh\necho "bwrap: no namespaces here" >&2; exit 1', {
        mode: 0o755,
      });
      vi.stubEnv('PATH', `${project.base}:${process.env.PATH}`);
      const chat = await openChat(project, await fakeModel([bash('touch ran'), 'Done.']));
      await chat.send('Go');

      expect(chat.results()[0].text).toMatch(/Not run: the sandbox is on.*no namespaces here/);
      expect(project.exists('ran')).toBe(false);
    },
  );

  test("an untrusted project's sandbox spares no prompt", async () => {
    const project = createProject(policy(), { git: false });
    const chat = await openChat(project, await fakeModel([bash('touch ran'), 'Done.']), {
      trusted: false,
    });
    await chat.send('Go');
    expect(chat.results()[0].text).toContain('needs approval');
  });
});

async function serve(answer: string): Promise<string> {
  const server = createServer((_request, response) => response.end(answer));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as { port: number }).port}`;
}
