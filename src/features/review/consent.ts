import type { Run } from '../../core/feature';
import { count } from '../../system/text';
import type { Branch } from './branch';
import type { ReviewStore } from './store';

/** Why the branch's code may not run, or nothing if it may. Asks once for each commit. */
export async function refusalToRun(
  branch: Branch,
  sandboxed: boolean,
  store: ReviewStore,
  run: Run,
): Promise<string | undefined> {
  const { host } = run.agent;
  if (host.kind === 'cli') {
    return host.trusted ? undefined : 'Run with --trust to let the code of this branch run.';
  }
  if (!host.trusted) return 'Trust this workspace to let the code of this branch run.';
  if (sandboxed) return undefined;
  const { approved } = await store.read();
  const open = branch.foreign.filter(({ commit }) => !approved.includes(commit));
  if (open.length === 0) return undefined;

  const answer = await host.ask(
    {
      title: 'Run code that others wrote?',
      subject: [...new Set(open.map(({ email }) => email))].join('\n'),
      reason: `This branch has ${count(open.length, 'commit')} by others, and the sandbox is off. Its checks and tests would run with your rights. The review can also go on without them.`,
      choices: [
        { id: 'run', label: 'Run it' },
        { id: 'read', label: 'Only read it', refuses: true },
      ],
    },
    run,
  );
  if (answer?.choice !== 'run') return 'You did not let the code of this branch run.';
  await store.approve(open.map(({ commit }) => commit));
  return undefined;
}
