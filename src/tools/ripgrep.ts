import type { Agent } from '../core/agent';
import type { Run } from '../core/feature';
import { isInside } from '../system/paths';
import { runCommand } from '../system/run-command';
import { toolPath } from './paths';

const TIMEOUT_MS = 60_000;
/** Without `--follow`, ripgrep passes by every link, so a search never leaves its folder. */
const ALWAYS = ['--no-config', '--no-messages', '--null', '--hidden'];
const NEVER_SEARCHED = ['.git', '.hg', '.svn', 'node_modules'].map((name) => `--glob=!${name}`);

export const IGNORED_NOTE = 'Ignored folders are searched only if path names them.';

export interface Search {
  args: string[];
  cwd: string;
  input?: string;
  /** What ends each record of the output. */
  separator: '\n' | '\0';
  /** Returns false once it has had enough. */
  onRecord: (record: string) => boolean;
}

/** The folder or file that a search names, or else every root. */
export function searchTargets(agent: Agent, written: string | undefined): string[] {
  if (written) return [toolPath(agent, written)];
  const { roots } = agent.workspace;
  return roots.filter((root) => !roots.some((other) => other !== root && isInside(other, root)));
}

/** Streams ripgrep's records. False if the search ended early, by the reader's wish or by time. */
export async function ripgrep({ agent, signal }: Run, search: Search): Promise<boolean> {
  const { args, cwd, input, separator, onRecord } = search;
  const enough = new AbortController();
  let unfinished = '';
  let complaint = '';
  const onOutput = (text: string, stream: 'stdout' | 'stderr'): void => {
    if (stream === 'stderr') complaint += text;
    if (stream === 'stderr' || enough.signal.aborted) return;
    const records = (unfinished + text).split(separator);
    unfinished = records.pop() ?? '';
    if (!records.every(onRecord)) enough.abort();
  };
  const { ending, exitCode } = await runCommand(
    [await agent.host.ripgrep(), ...ALWAYS, ...NEVER_SEARCHED, ...args],
    {
      cwd,
      input,
      onOutput,
      timeoutMs: TIMEOUT_MS,
      signal: AbortSignal.any([signal, enough.signal]),
    },
  );
  signal.throwIfAborted();
  if (exitCode === 2 && complaint && !complaint.includes('No files were searched')) {
    throw new Error(`${complaint.trim()}\nCorrect the search and try again.`);
  }
  return ending === 'exited' && !enough.signal.aborted;
}
