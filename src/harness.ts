import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { createChanges, type Changes } from './changes';
import { Agent } from './core/agent';
import { Budget, type Limits } from './core/budget';
import { childRole, createChild } from './core/child';
import { conversationFolder } from './core/conversations';
import type { Feature } from './core/feature';
import type { Guard, Mode } from './core/guard';
import type { Host } from './core/host';
import { Log } from './core/log';
import type { Model, ModelResolver } from './core/model';
import type { ChildOptions, Spawn } from './core/spawn';
import { workspaceOf } from './core/workspace';
import { compaction, roundLimit } from './features/compaction';
import { contextReport } from './features/context';
import { createDiagnostics } from './features/diagnostics';
import { doctor } from './features/doctor';
import { environment } from './features/environment';
import { createGoal, type GoalLoop } from './features/goal';
import { createMcp, type Mcp } from './features/mcp';
import { loadPolicy, type AttachedPolicy, type Policy } from './features/policy';
import { rules } from './features/rules';
import { skills } from './features/skills';
import { createTasks } from './features/tasks';
import { createVerify, type Verification, type Verify } from './features/verify';
import { builtinTools } from './tools';
import { lspTool } from './tools/lsp';

export interface ConversationOptions {
  host: Host;
  model: Model;
  resolveModel: ModelResolver;
  /** Resumes the conversation with this id. */
  id?: string;
  /** Only if the user chose one: else the conversation's last mode or the policy's decides. */
  mode?: Mode;
  /** Each takes the place of the policy's. */
  limits?: Limits;
  allowedTools?: string[];
  disallowedTools?: string[];
}

export interface Conversation {
  agent: Agent;
  guard: Guard;
  policy: Policy;
  changes: Changes;
  verify: Verify;
  goal: GoalLoop;
  mcp: Mcp;
  spawn: Spawn;
  close(): Promise<void>;
}

/** Builds an agent for a host. Opening starts no program and makes no request. */
export async function openConversation(options: ConversationOptions): Promise<Conversation> {
  const { host, model, id = randomUUID() } = options;
  const policy = await loadPolicy({ ...options, workspace: workspaceOf(host.folders) });
  const { workspace } = policy;
  const folder = conversationFolder(workspace, id);
  const log = await Log.open(folder, { id, root: workspace.project, origin: host.kind });
  const budget = new Budget(() => ({ ...policy.limits(), ...options.limits }));
  const agent = new Agent({ id, host, workspace, log, model, budget });

  return equip(agent, () => {
    const permissions = policy.attach(agent, { mode: options.mode });
    const { guard } = permissions;
    const changes = createChanges({ agent, guard });
    const verify = createVerify({ agent, guard, trees: changes.trees });
    const verification = (): Verification | undefined => verify.verification();
    const goal = createGoal(agent, { guard, trees: changes.trees, verification });
    const mcp = createMcp({ agent, guard });
    const conversation: Conversation = {
      ...{ agent, guard, policy, changes, verify, goal, mcp },
      spawn: (child) => spawn(conversation, child, options.resolveModel),
      close: () => close(agent),
    };
    const tasks = createTasks(agent);
    const own = [mcp.feature, doctor(mcp.settle), tasks.feature, verify.feature, goal.feature];
    return [conversation, featuresOf({ agent, permissions, changes }, own)];
  });
}

interface Parts {
  agent: Agent;
  permissions: AttachedPolicy;
  changes: Changes;
}

/** What every agent has. The order is that in which a tool call passes them. */
function featuresOf({ agent, permissions, changes }: Parts, own: Feature[]): Feature[] {
  const { guard } = permissions;
  const diagnostics = createDiagnostics({ agent, guard, writer: changes.writer });
  const toolParts = { agent, guard, writer: diagnostics.writer };
  return [
    environment(agent),
    compaction({ agent }),
    contextReport,
    skills({ agent, guard }),
    rules({ agent, guard }),
    permissions.feature,
    changes.feature,
    builtinTools(toolParts),
    { name: 'lsp', tools: [lspTool(toolParts)] },
    diagnostics.feature,
    ...own,
    permissions.masking,
    roundLimit(agent),
  ];
}

async function spawn(
  parent: Conversation,
  options: ChildOptions,
  resolveModel: ModelResolver,
): Promise<Agent> {
  const model = options.model ? await resolveModel(options.model) : parent.agent.model;
  const agent = await createChild(parent.agent, options, model);
  return equip(agent, () => {
    const { readOnly, root } = options;
    const permissions = parent.policy.attach(agent, { parent: parent.guard, readOnly });
    const changes = root
      ? createChanges({ agent, guard: permissions.guard })
      : { ...parent.changes, feature: parent.changes.childFeature };
    const own = options.features?.(agent) ?? [];
    const added = [childRole(options, own), parent.mcp.childFeature(agent), ...own];
    return [agent, featuresOf({ agent, permissions, changes }, added)];
  });
}

/** Opens an agent with the features that `build` gives, and lets go of its log if that fails. */
async function equip<Built>(agent: Agent, build: () => [Built, Feature[]]): Promise<Built> {
  try {
    const [built, features] = build();
    await agent.open(features);
    return built;
  } catch (error) {
    await agent.close();
    throw error;
  }
}

/** A conversation in which nothing was said leaves nothing behind. */
async function close(agent: Agent): Promise<void> {
  await agent.close();
  const used = ['queued', 'input', 'command', 'card', 'title'];
  if (agent.log.events.some((event) => used.includes(event.type))) return;
  await rm(agent.log.folder, { recursive: true, force: true });
}
