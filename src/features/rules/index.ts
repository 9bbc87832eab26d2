import type { Agent } from '../../core/agent';
import type { Feature, Run } from '../../core/feature';
import type { Guard } from '../../core/guard';
import { blockOf, heldContext } from './context';
import { initCommand } from './init';
import { inventoryOf } from './inventory';
import { RuleReader, type Rule } from './reader';
import { Rulebook } from './rulebook';

const LONGEST_RULE = 40_000;

const PREAMBLE =
  'Follow these rules from the user and the project. Where two conflict, the later one wins.';

/** Goes after compaction in the list of features, so that it can replace at once what was cut. */
export function rules({ agent, guard }: { agent: Agent; guard: Guard }): Feature {
  const { workspace } = agent;
  const objections = new Map<string, string | undefined>();
  let current: Rulebook | undefined;

  const objection = async (
    file: string,
    origin: string,
    run?: Run,
  ): Promise<string | undefined> => {
    if (objections.has(file)) return objections.get(file);
    if (!run) return 'It is outside the workspace, and loads only with your consent.';
    const title = `Load rules from outside the workspace, as ${origin} asks`;
    const actions = [{ kind: 'read' as const, path: file }];
    const { outcome, reason } = await guard.authorize({ title, tool: 'Read', actions }, run);
    run.signal.throwIfAborted();
    objections.set(file, outcome === 'allow' ? undefined : reason);
    return objections.get(file);
  };

  const openBook = (run?: Run): Promise<Rulebook> =>
    Rulebook.open(
      workspace,
      new RuleReader({
        guard,
        roots: [workspace.project, ...workspace.roots],
        maxChars: Math.min(LONGEST_RULE, agent.model.contextWindow),
        objection: (file, origin) => objection(file, origin, run),
      }),
    );

  const render = (list: Rule[]): string =>
    [PREAMBLE, ...new Set(list.map((rule) => blockOf(rule, workspace.root).whole))].join('\n\n');

  let isStale = false;
  return {
    name: 'rules',
    commands: () => [initCommand],

    async start(run) {
      current = await openBook(run);
    },

    prompt: () => (current?.standing.length ? render(current.standing) : undefined),

    async beforeRequest(run) {
      if (isStale || !current) current = await openBook(run);
      isStale = false;
      const context = heldContext(agent);
      const wanted = new Set(current.standing);
      for (const file of context.touched) {
        for (const rule of await current.rulesFor(file)) wanted.add(rule);
      }
      const missing = [...wanted].filter((rule) => !context.holds(rule));
      if (missing.length > 0) agent.remind('rules', render(missing));
    },

    // The files are read anew for each turn, so an edit to one counts from the next message.
    afterRun: () => void (isStale = true),

    async inventory() {
      const book = current && !isStale ? current : await openBook();
      const context = heldContext(agent);
      for (const file of context.touched) await book.rulesFor(file);
      return inventoryOf(book, context, workspace.root);
    },
  };
}
