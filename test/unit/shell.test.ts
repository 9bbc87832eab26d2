import path from 'node:path';
import { expect, test } from 'vitest';
import { describeMachine } from '../../src/features/environment/survey';
import { runCommand } from '../../src/system/run-command';
import { findShell, shellArguments } from '../../src/system/shell';
import { createProject } from '../support/project';

test.each([
  [['wsl/bash.exe', 'Git/cmd/git.exe', 'Git/bin/bash.exe'], 'Git/bin/bash.exe', 'Git Bash'],
  [['wsl/bash.exe', 'ps/pwsh.exe', 'ps/powershell.exe'], 'ps/pwsh.exe', 'PowerShell 7'],
  [['ps/powershell.exe'], 'ps/powershell.exe', 'It has no &&'],
])('with %j, Windows runs %s, and the model is told', (programs, chosen, told) => {
  const project = createProject(Object.fromEntries(programs.map((file) => [file, ''])), {
    git: false,
  });
  const PATH = ['wsl', 'Git/cmd', 'ps'].map(project.path).join(path.delimiter);
  const shell = findShell('win32', { PATH });
  expect(shell.program).toBe(project.path(chosen));
  expect(describeMachine(shell)).toContain(told);
});

test('a command for Git Bash makes no file named nul', async () => {
  const project = createProject({}, { git: false });
  const { program } = findShell(process.platform, process.env);
  const args = shellArguments(
    { name: 'Git Bash', syntax: 'posix', program },
    'ls 2>nul; ls >NUL; ls',
  );
  expect(await runCommand([program, ...args], { cwd: project.root })).toMatchObject({
    exitCode: 0,
    output: '',
  });
});
