import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Agent } from '../../core/agent';
import type { Input } from '../../core/events';
import type { Workspace } from '../../core/workspace';
import { ConfigError, hasCode } from '../../system/errors';
import { acquireLock } from '../../system/lock';
import { StateFile } from '../../system/state-file';
import { firstLine, shorten } from '../../system/text';
import { isDue, schedulesFile } from './due';
import { nextRun, type Timing } from './times';

const schedule = z.object({
  id: z.string().regex(/^\w+$/),
  prompt: z.string(),
  cron: z.string().optional(),
  timezone: z.string(),
  next: z.iso.datetime(),
  /** It has no outcome while it runs, or if it was killed. */
  last: z
    .object({ time: z.iso.datetime(), conversation: z.string(), outcome: z.string().optional() })
    .optional(),
});

export type Schedule = z.infer<typeof schedule>;

/** One run of a schedule, in a conversation of its own. */
export interface Firing {
  schedule: Schedule;
  conversationId: string;
  /** Queues the prompt and marks the schedule as run. The caller then sends the input. */
  begin(agent: Agent): Promise<Input>;
}

/** Carries a firing out, and says in a few words how it ended. */
export type Runner = (firing: Firing) => Promise<string>;

/** A workspace's schedules, shared by its windows and the CLI. */
export class Schedules {
  private readonly store: StateFile<Schedule[]>;

  constructor(workspace: Workspace) {
    const format = { version: 1, schema: z.array(schedule), initial: () => [] };
    this.store = new StateFile(schedulesFile(workspace), format);
  }

  /** The next to run comes first. */
  async list(): Promise<Schedule[]> {
    return (await this.store.read()).sort((a, b) => Date.parse(a.next) - Date.parse(b.next));
  }

  async due(): Promise<Schedule[]> {
    return (await this.list()).filter(isDue);
  }

  async get(id: string): Promise<Schedule> {
    const found = (await this.list()).find((each) => each.id === id);
    if (found) return found;
    throw new ConfigError(
      `There is no schedule "${id}" in this workspace. List them to see their ids.`,
    );
  }

  async add(timing: Timing, prompt: string): Promise<Schedule> {
    if (!prompt.trim()) throw new ConfigError('The prompt is empty. Say what the run should do.');
    const added = { id: randomUUID().slice(0, 8), prompt: prompt.trim(), ...timing };
    await this.store.update((all) => all.push(added));
    return added;
  }

  remove(id: string): Promise<void> {
    return this.change(id, () => undefined);
  }

  /** Runs it if it is still due, or `early`. False if not, or if it is running somewhere already. */
  async fire(id: string, run: Runner, { early = false } = {}): Promise<boolean> {
    const release = await acquireLock(`${this.store.file}.${id}`, { waitMs: 0 }).catch(
      (error: unknown) => {
        if (!hasCode(error, 'ELOCKED')) throw error;
      },
    );
    if (!release) return false;
    try {
      const schedule = (await this.list()).find((each) => each.id === id);
      if (!schedule || !(early || isDue(schedule))) return false;
      const firing = this.firingOf(schedule);
      const outcome = await run(firing);
      await this.change(id, ({ last, ...rest }) => ({
        ...rest,
        last: last?.conversation === firing.conversationId ? { ...last, outcome } : last,
      }));
      return true;
    } finally {
      await release();
    }
  }

  private firingOf(schedule: Schedule): Firing {
    const { id, prompt, cron, timezone } = schedule;
    const wasDue = isDue(schedule);
    // After a crash, the same slot leads to the same conversation, whose inbox knows the input.
    const conversationId = `schedule-${id}-${wasDue ? Date.parse(schedule.next) : Date.now()}`;
    const begin = async (agent: Agent): Promise<Input> => {
      const input = { id: conversationId, source: 'schedule', text: prompt };
      agent.log.append({ type: 'title', title: `Scheduled: ${titleOf(schedule)}` });
      agent.inbox.push(input);
      const next = wasDue ? cron && nextRun(cron, timezone) : schedule.next;
      const last = { time: new Date().toISOString(), conversation: conversationId };
      await this.change(id, (stored) => (next ? { ...stored, next, last } : undefined));
      return input;
    };
    return { schedule, conversationId, begin };
  }

  private change(id: string, changed: (stored: Schedule) => Schedule | undefined): Promise<void> {
    return this.store.update((all) => {
      all.splice(
        0,
        all.length,
        ...all.flatMap((each) => (each.id === id ? (changed(each) ?? []) : each)),
      );
    });
  }
}

export function titleOf({ prompt }: Schedule): string {
  return shorten(firstLine(prompt), 60);
}

export function timingText({
  cron,
  next,
  timezone,
  last,
}: Timing & Pick<Schedule, 'last'>): string {
  const local = (time: string): string =>
    new Date(time).toLocaleString('sv', {
      timeZone: timezone,
      dateStyle: 'short',
      timeStyle: 'short',
    });
  const when = `${cron ? `${cron}, next` : 'once,'} at ${local(next)} ${timezone}`;
  return last ? `${when}; last at ${local(last.time)}: ${last.outcome ?? 'not finished'}` : when;
}

export function scheduleLine(schedule: Schedule): string {
  return `${schedule.id}  ${titleOf(schedule)}  (${timingText(schedule)})`;
}
