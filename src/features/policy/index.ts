import path from 'node:path';
import * as z from 'zod';
import type { Agent } from '../../core/agent';
import type { Limits } from '../../core/budget';
import type { Feature, Run } from '../../core/feature';
import { MODES, type Action, type Decision, type Guard, type Mode } from '../../core/guard';
import type { Host } from '../../core/host';
import { defineRecord } from '../../core/records';
import type { Workspace } from '../../core/workspace';
import { parseJsonc, validate } from '../../system/config-file';
import { readText } from '../../system/files';
import { isInside, realPath } from '../../system/paths';

export interface PolicyOptions {
  host: Host;
  workspace: Workspace;
  allowedTools?: string[];
  disallowedTools?: string[];
}

export interface AttachOptions {
  mode?: Mode;
  parent?: Guard;
  readOnly?: boolean;
}

export interface AttachedPolicy {
  guard: Guard;
  /** Goes after the hooks, whose advice it weighs. */
  feature: Feature;
  /** Goes last, so that it sees what every other feature added to a result. */
  masking: Feature;
}

export interface Policy {
  workspace: Workspace;
  limits(): Limits;
  attach(agent: Agent, options?: AttachOptions): AttachedPolicy;
}

const modeRecord = defineRecord('mode', z.enum(MODES));
const policyFile = z.object({ workspace: z.string().optional(), maxSteps: z.int().optional() });
const CHOICES = [
  { id: 'once', label: 'Allow once' },
  { id: 'always', label: 'Always allow' },
  { id: 'deny', label: 'Deny', refuses: true },
];

export async function loadPolicy(options: PolicyOptions): Promise<Policy> {
  const { host, allowedTools = [], disallowedTools = [] } = options;
  const file = path.join(options.workspace.project, '.bridle', 'policy.json');
  const source = parseJsonc(file, (await readText(file)) ?? '');
  const settings = validate(source, policyFile);
  const root = realPath(path.resolve(options.workspace.project, settings.workspace ?? '.'));
  const workspace = { ...options.workspace, ...(settings.workspace && { root, roots: [root] }) };
  const approved = new Set<string>();

  function attach(agent: Agent, { mode, parent, readOnly }: AttachOptions = {}): AttachedPolicy {
    let ownMode = mode ?? modeRecord.last(agent.log.events) ?? 'default';
    const readable = [workspace.dataFolder];
    const reaches = (folders: string[], target: string): boolean =>
      folders.some((folder) => isInside(folder, realPath(target)));

    function judge(tool: string, action: Action): Decision {
      const { roots } = agent.workspace;
      if (action.kind === 'named') return { outcome: 'allow', reason: 'No rule names it.' };
      if (action.kind === 'read' && reaches([...roots, ...readable], action.path)) {
        return { outcome: 'allow', reason: 'It reads in the workspace.' };
      }
      if (action.kind === 'edit' && !reaches(roots, action.path)) {
        return { outcome: 'deny', reason: `${action.path} is outside the workspace ${roots[0]}.` };
      }
      const isCopy = agent.workspace.root !== root;
      const edits = action.kind === 'edit' && (guard.mode === 'acceptEdits' || isCopy);
      if (edits || guard.mode === 'bypassPermissions' || allowedTools.includes(tool)) {
        return { outcome: 'allow', reason: `The mode ${guard.mode} or a rule allows it.` };
      }
      return { outcome: 'ask', reason: 'No rule allows it.' };
    }

    async function decide(
      tool: string,
      actions: Action[],
      run: Run,
      callId?: string,
    ): Promise<Decision> {
      for (const action of actions) {
        const decision = judge(tool, action);
        if (decision.outcome === 'deny') return decision;
        const subject = action.kind === 'command' ? action.command : JSON.stringify(action);
        if (decision.outcome === 'allow' || action.kind === 'edit' || approved.has(subject))
          continue;
        const question = { title: `Allow ${tool}?`, subject, reason: decision.reason, callId };
        const answer = await host.ask({ ...question, choices: CHOICES }, run);
        if (!answer) return { outcome: 'deny', reason: 'It needs approval, and nobody gave it.' };
        if (answer.choice === 'always') approved.add(subject);
        if (answer.choice === 'deny') {
          return { outcome: 'deny', reason: `The user denied it. ${answer.reason ?? ''}`.trim() };
        }
      }
      return { outcome: 'allow', reason: 'The policy allows it.' };
    }

    const guard: Guard = {
      get mode() {
        return parent?.mode ?? ownMode;
      },
      set mode(next) {
        ownMode = next;
        modeRecord.append(agent.log, next);
        agent.remind('policy', `The permission mode is now ${next}.`);
      },
      authorize: (errand, run) =>
        errand.advice?.decision === 'allow'
          ? Promise.resolve({ outcome: 'allow', reason: errand.advice.reason })
          : decide(errand.tool, errand.actions, run),
      judgeEdit: (edit, { call }) => judge(call.tool.name, { kind: 'edit', path: edit.path }),
      mayShow: () => true,
      mask: (text) => text,
      confine: (launch) => Promise.resolve(launch),
      allowReads: (folder) => void readable.push(realPath(folder)),
      setting: (key, schema) =>
        host.trusted ? validate(source, schema.optional(), key) : undefined,
    };

    const feature: Feature = {
      name: 'policy',
      hides: (name) => disallowedTools.includes(name),
      async beforeTool(context) {
        const { tool, input, id } = context.call;
        if ((readOnly || guard.mode === 'plan') && !tool.readOnly(input)) {
          return { deny: 'Only read-only calls can run in plan mode.' };
        }
        const decision = await decide(tool.name, tool.actions?.(input, context) ?? [], context, id);
        return decision.outcome === 'deny' ? { deny: decision.reason } : undefined;
      },
    };
    return { guard, feature, masking: { name: 'masking' } };
  }

  return { workspace, limits: () => ({ maxSteps: settings.maxSteps }), attach };
}
