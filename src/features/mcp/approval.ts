import { createHash } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod';
import type { Agent } from '../../core/agent';
import type { Run } from '../../core/feature';
import { displayPath } from '../../system/paths';
import { StateFile } from '../../system/state-file';
import type { ServerConfig } from './config';

/** Changes with anything that changes what would run. */
export function fingerprint({ name, folder, definition, inputs }: ServerConfig): string {
  const defaults = inputs.flatMap((input) => input.default ?? []);
  const whole = JSON.stringify([name, folder, definition, defaults]);
  return createHash('sha256').update(whole).digest('hex');
}

/** For a trusted workspace. In the terminal, `--trust` is the approval. */
export async function isApproved(agent: Agent, config: ServerConfig): Promise<boolean> {
  if (!config.needsApproval || agent.host.kind === 'cli') return true;
  return agent.host.attended && (await approvals(agent).read()).includes(fingerprint(config));
}

export async function askForApproval(run: Run, config: ServerConfig): Promise<boolean> {
  const { host, workspace } = run.agent;
  const file = displayPath(workspace.project, config.file);
  const effect = config.definition.type === 'stdio' ? 'runs with your rights' : 'gets your calls';
  const answer = await host.ask(
    {
      title: `Start the MCP server ${config.name}?`,
      subject: describe(config),
      reason: `${file} names it, and it ${effect}. Bridle asks again if this entry changes.`,
      choices: [
        { id: 'allow', label: 'Always allow' },
        { id: 'deny', label: 'Not now', refuses: true },
      ],
    },
    run,
  );
  if (answer?.choice !== 'allow') return false;
  await approvals(run.agent).update((all) => void all.push(fingerprint(config)));
  return true;
}

/** All of the entry, as it is written: variables show their names, not their values. */
function describe({ definition }: ServerConfig): string {
  const { type, ...fields } = definition;
  const quoted = (word: string): string => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word));
  const main =
    definition.type === 'stdio'
      ? [definition.command, ...definition.args].map(quoted).join(' ')
      : `${definition.url} (${type})`;
  const rest = Object.entries(fields)
    .filter(([key]) => !['command', 'args', 'url'].includes(key))
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return [main, ...rest.filter((line) => !line.endsWith(': {}'))].join('\n');
}

function approvals({ workspace }: Agent): StateFile<string[]> {
  return new StateFile(path.join(workspace.dataFolder, 'approved-mcp-servers.json'), {
    version: 1,
    schema: z.array(z.string()),
    initial: () => [],
  });
}
