import { execFile } from 'node:child_process';
import { childEnvironment } from './environment';
import { hasCode } from './errors';

export interface GitOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  signal?: AbortSignal;
}

export class GitError extends Error {}

/** Bridle's own git calls only look: they take no optional lock and start no configured monitor. */
const QUIET = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'core.quotePath=false'];

export function gitBytes(args: string[], options: GitOptions): Promise<Buffer> {
  const { cwd, signal, input } = options;
  const env = childEnvironment({ LC_ALL: 'C', ...options.env });
  return new Promise((resolve, reject) => {
    const child = execFile(
      'git',
      [...QUIET, ...args],
      { cwd, env, signal, encoding: 'buffer', maxBuffer: Infinity, windowsHide: true },
      (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const cause = hasCode(error, 'ENOENT')
          ? `git could not be started in ${cwd}. Install git and put it on PATH.`
          : stderr.toString().trim() || error.message;
        reject(new GitError(cause, { cause: error }));
      },
    );
    // git may exit without reading its input; the exit code reports any real fault.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** Runs git and returns what it printed, without the final line end. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  return (await gitBytes(args, options)).toString().replace(/\n$/, '');
}

/** For questions to which a failure is an answer, such as "is this a repository?". */
export function tryGit(args: string[], options: GitOptions): Promise<string | undefined> {
  return git(args, options).catch(() => undefined);
}
