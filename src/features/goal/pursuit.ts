import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from '../../core/agent';
import type { Stop } from '../../core/events';
import type { Run } from '../../core/feature';
import { ConfigError } from '../../system/errors';
import type { Evidence } from './assess';
import { PINNED_ID, pinnedCard, reportCard } from './card';
import { goalRecord, type Goal } from './state';

const LONGEST_GOAL = 4000;
const MOST_ROUNDS = 8;
const MOST_IDLE_ROUNDS = 2;
/** A server that runs in the background never ends. */
const LONGEST_WAIT_MS = 600_000;
const POLL_MS = 100;

/** Keeps an agent at its goal. The goal lives in the log, so it resumes and rewinds. */
export class Pursuit {
  private turn = freshTurn();

  constructor(
    private readonly agent: Agent,
    private readonly evidence: Evidence,
  ) {}

  get open(): Goal | undefined {
    const goal = goalRecord.last(this.agent.log.active);
    return goal?.state === 'open' ? goal : undefined;
  }

  set(written: string, fromUser: boolean): void {
    const text = written.trim();
    if (!text || text.length > LONGEST_GOAL) {
      throw new ConfigError(`A goal takes 1 to ${LONGEST_GOAL} characters. Put details in a file.`);
    }
    this.turn = freshTurn();
    this.record({ text, state: 'open', rounds: 0, fromUser });
  }

  clear(): void {
    const goal = this.open;
    if (!goal) return;
    this.record({ ...goal, state: 'cleared' });
    this.agent.remind('goal', 'The user cleared the goal.');
  }

  show(activity = this.agent.busy ? 'working' : undefined): void {
    const goal = this.open;
    if (goal) this.agent.pin(pinnedCard(goal, activity || undefined));
    else this.agent.unpin(PINNED_ID);
  }

  async beforeStop(run: Run): Promise<string | undefined> {
    if (this.open) await this.awaitBackground(run);
    const goal = this.open;
    if (!goal || this.agent.inbox.hasWork) return undefined;
    this.show('checking');
    const { assess } = await import('./assess');
    const { outcome, reason } = await assess(goal, this.evidence, run);
    if (!this.open) return undefined;

    if (outcome === 'met' || outcome === 'impossible') {
      return this.report({ ...goal, state: outcome, reason });
    }
    const why = outcome === 'undecided' ? 'It needs you.' : await this.reasonToGiveUp();
    if (why) return this.report({ ...goal, reason }, why);
    this.record({ ...goal, reason, rounds: goal.rounds + 1 });
    return `The goal is not met: ${reason}\nGo on until it holds. The goal:\n${goal.text}`;
  }

  afterRun({ reason }: Stop): void {
    const goal = this.open;
    const isCutShort = reason !== 'done' && reason !== 'stopped';
    const why = reason.startsWith('max_') ? 'The budget ran out.' : 'The run broke off.';
    if (goal && isCutShort) this.report(goal, why);
    this.turn = freshTurn();
    this.show('');
  }

  private async awaitBackground({ signal }: Run): Promise<void> {
    const { features, inbox } = this.agent;
    const work = (): string[] => features.flatMap((feature) => feature.background?.() ?? []);
    if (work().length > 0) this.show(`waiting for ${work().join(', ')}`);
    while (work().length > 0 && !inbox.hasWork && this.open) {
      if ((this.turn.waitedMs += POLL_MS) > LONGEST_WAIT_MS) return;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  /** Coming back to files that were already judged is no progress either. */
  private async reasonToGiveUp(): Promise<string | undefined> {
    const { turn } = this;
    const tree = await this.evidence.trees.snapshot();
    turn.idleRounds = turn.judged.includes(tree) ? turn.idleRounds + 1 : 0;
    turn.judged.push(tree);
    if (turn.idleRounds >= MOST_IDLE_ROUNDS) return `No progress in ${MOST_IDLE_ROUNDS} rounds.`;
    return turn.judged.length > MOST_ROUNDS ? `Paused after ${MOST_ROUNDS} rounds.` : undefined;
  }

  private report(goal: Goal, why?: string): undefined {
    this.record(goal);
    this.agent.show(reportCard(goal, `goal-${this.agent.log.events.length}`, why));
  }

  private record(goal: Goal): void {
    goalRecord.append(this.agent.log, goal);
    this.show();
  }
}

function freshTurn(): { judged: string[]; idleRounds: number; waitedMs: number } {
  return { judged: [], idleRounds: 0, waitedMs: 0 };
}
