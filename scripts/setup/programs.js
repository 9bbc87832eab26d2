// Set-up runs before `npm ci`, so the files in this folder import only Node's own modules at the top.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CACHE = process.env.BRIDLE_CACHE || path.join(homedir(), '.cache', 'bridle');
export const WINDOWS = process.platform === 'win32';

/** The full path of the first of these programs that is on PATH. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  const endings = WINDOWS ? ['.exe', '.cmd'] : [''];
  return names
    .flatMap((name) => endings.map((ending) => name + ending))
    .flatMap((file) => folders.map((folder) => path.join(folder, file)))
    .find((file) => existsSync(file));
}

/** Runs a program to its end with its output shown, and throws if it fails. */
export function run(program, args, options = {}) {
  // Windows starts a .cmd file only through its shell.
  const shell = program.endsWith('.cmd');
  const [file, ...rest] = [program, ...args].map((word) => (shell ? `"${word}"` : word));
  const { status, error } = spawnSync(file, rest, {
    cwd: ROOT,
    stdio: 'inherit',
    shell,
    ...options,
  });
  if (status === 0) return;
  const cause = error?.message ?? `exit code ${status}`;
  throw new Error(`"${[path.basename(program), ...args].join(' ')}" failed (${cause}).`);
}

export function npm(...args) {
  run(findProgram('npm') ?? 'npm', args);
}

/** Starts a script of package.json beside other work. Call the result to wait for its success. */
export function startScript(name) {
  const child = spawn(`npm run ${name}`, { cwd: ROOT, stdio: 'inherit', shell: true });
  const ended = new Promise((resolve) => child.once('close', resolve).once('error', resolve));
  return async () => {
    if ((await ended) !== 0) throw new Error(`"npm run ${name}" failed.`);
  };
}

/** Ends a script that fails with its message, without a stack trace. */
export async function main(work) {
  try {
    await work();
  } catch (error) {
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}
