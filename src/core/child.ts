import { randomUUID } from 'node:crypto';
import { realPath } from '../system/paths';
import { Agent } from './agent';
import { Budget } from './budget';
import { childFolder } from './conversations';
import type { Feature } from './feature';
import { Log } from './log';
import type { Model } from './model';
import type { ChildOptions } from './spawn';

/** An agent with its own log below the parent's. What it spends is also logged by the parent. */
export async function createChild(
  parent: Agent,
  options: ChildOptions,
  model: Model,
): Promise<Agent> {
  const { id = randomUUID(), name, anchor, background = false } = options;
  const { host } = parent;
  const root = options.root && realPath(options.root);
  const workspace = root ? { ...parent.workspace, root, roots: [root] } : parent.workspace;
  const folder = childFolder(parent.log.folder, id);
  const log = await Log.open(folder, { id, root: workspace.root, origin: host.kind });
  const budget = new Budget(() => options.limits ?? {}, parent.budget);
  const child = { parent, name, type: options.type, background };
  const agent = new Agent({ id, host, workspace, log, model, budget, child });

  log.appended.on((event) => {
    if (event.type !== 'reply' && event.type !== 'spent') return;
    const { model: modelId, usage, costUsd, durationMs } = event;
    const spending = { model: modelId, usage, costUsd, durationMs };
    parent.log.append({ type: 'spent', purpose: name, agentId: id, ...spending });
  });
  parent.log.append({ type: 'child', agentId: id, name, anchor });
  return agent;
}

/** Gives a child its role, and narrows the tools to those it was granted and its `own`. */
export function childRole(options: ChildOptions, own: Feature[]): Feature {
  const { tools, disallowedTools = [] } = options;
  const ownTools = own.flatMap((feature) => feature.tools ?? []).map((tool) => tool.name);
  const names = (list: string[], tool: string): boolean =>
    list.some((name) => tool === name || tool.startsWith(`${name}__`));
  return {
    name: 'role',
    prompt: () => options.prompt,
    hides: (tool) =>
      !ownTools.includes(tool) &&
      (names(disallowedTools, tool) || (tools !== undefined && !names(tools, tool))),
  };
}
