import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { CommandLine, CommandOptions, CommandResult, Launch } from './command';
import { childEnvironment } from './environment';
import { hasCode, messageOf } from './errors';
import { ProcessOutput } from './process-output';
import { endTree, LEADS_SESSION, watchTree } from './process-tree';
import { currentShell, shellArguments } from './shell';

const STREAMS = ['stdout', 'stderr'] as const;
/** How long output may still arrive once the shell is gone and a child of it holds the pipe. */
const DRAIN_MS = 50;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a command to its end, its timeout or Stop. Throws only if it could not be started. */
export async function runCommand(
  command: CommandLine,
  options: CommandOptions,
): Promise<CommandResult> {
  const started = Date.now();
  const marker = options.tracksFolder ? `${randomUUID()}:` : undefined;
  const plain = launchOf(command, options, marker);
  const launch = (await options.confine?.(plain)) ?? plain;
  const start = process.platform === 'win32' ? (await import('cross-spawn')).default : spawn;
  if (options.signal?.aborted) {
    return { ending: 'stopped', exitCode: undefined, output: '', durationMs: 0 };
  }

  let child: ChildProcess;
  try {
    child = start(launch.program, launch.args, {
      cwd: launch.cwd,
      env: launch.env,
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      detached: LEADS_SESSION,
      windowsHide: true,
    });
  } catch (error) {
    throw startError(error, launch);
  }
  watchTree(child, options.lifetime);
  // A command may exit without reading its input.
  child.stdin?.on('error', () => undefined).end(options.input);

  const finishOutput = collectOutput(child, options, marker);
  const ending = await supervise(child, options).catch((error: unknown) => {
    throw startError(error, launch);
  });
  const exitCode = ending === 'exited' ? (child.exitCode ?? undefined) : undefined;
  return { ending, exitCode, ...finishOutput(), durationMs: Date.now() - started };
}

function launchOf(command: CommandLine, options: CommandOptions, marker?: string): Launch {
  const [program, ...args] =
    typeof command === 'string'
      ? [currentShell().program, ...shellArguments(currentShell(), command, marker)]
      : command;
  return { program, args, cwd: options.cwd, env: childEnvironment(options.env) };
}

function collectOutput(
  child: ChildProcess,
  options: CommandOptions,
  marker?: string,
): () => Pick<CommandResult, 'output' | 'savedTo' | 'cwd'> {
  const output = new ProcessOutput(options);
  const report = marker && new RegExp(`${marker}(.*)\\r?\\n`);
  let cwd: string | undefined;
  for (const stream of STREAMS) {
    child[stream]?.setEncoding('utf8').on('data', (chunk: string) => {
      const reported = report && stream === 'stderr' ? report.exec(chunk) : undefined;
      cwd = reported?.[1] || cwd;
      const text = reported ? chunk.replace(reported[0], '') : chunk;
      output.add(text);
      if (text) options.onOutput?.(text, stream);
    });
  }
  return () => {
    // What was left running keeps a reader, since a closed pipe would end it at its next line.
    for (const stream of STREAMS) {
      (child[stream] as Socket | null)?.removeAllListeners('data').resume().unref();
    }
    return { ...output.finish(), cwd };
  };
}

async function supervise(
  child: ChildProcess,
  { signal, timeoutMs = Infinity }: CommandOptions,
): Promise<CommandResult['ending']> {
  let ending: CommandResult['ending'] = 'exited';
  let treeEnded: Promise<void> | undefined;
  const end = (why: CommandResult['ending']): void => {
    const hasExited = child.exitCode !== null || child.signalCode !== null;
    if (treeEnded || hasExited || child.pid === undefined) return;
    ending = why;
    treeEnded = endTree(child.pid);
  };
  const stop = (): void => end('stopped');
  const timer = setTimeout(end, Math.min(timeoutMs, LONGEST_TIMER_MS), 'timeout');
  signal?.addEventListener('abort', stop);
  try {
    await exitAndOutput(child);
    await treeEnded;
    return ending;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
  }
}

function exitAndOutput(child: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', () => resolve());
    // The immediate lets a busy event loop read the pipes once more after the timer.
    child.on('exit', () => setTimeout(() => setImmediate(resolve), DRAIN_MS).unref());
  });
}

export function startError(cause: unknown, { program, cwd, env }: Launch): Error {
  let message = `${program} could not be started: ${messageOf(cause)}`;
  if (!existsSync(cwd)) {
    message = `The folder ${cwd} does not exist, so no command can run in it.`;
  } else if (hasCode(cause, 'ENOENT')) {
    message = `${program} was not found. Install it, or add its folder to PATH (${env.PATH ?? env.Path}).`;
  } else if (hasCode(cause, 'E2BIG', 'ENAMETOOLONG')) {
    message = 'The command is too long for this system. Put it in a file and run that.';
  }
  return new Error(message, { cause });
}
