import { randomUUID } from 'node:crypto';
import { mkdir, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Run } from '../../core/feature';
import type { Guard } from '../../core/guard';
import { outputFile } from '../../core/saved-output';
import { messageOf } from '../../system/errors';
import { PRIVATE_FOLDER } from '../../system/state-file';
import { policyRefusal, workspaceRefusal } from './approval';
import { Baseline, type BaselineCache } from './baseline';
import type { Session } from './execute';
import { judgeCheck, type Judgement } from './judge';
import { costOf, planChecks, type Plan, type PlannedCheck, type PlanOptions } from './plan';
import { judgeProbe } from './probes';
import { findingsOf, unverified, type CheckResult, type Verification } from './results';
import { isFresh } from './runners';
import { idOf, isProse } from './select';
import { without } from './text';
import type { Comparison } from './types';
import { verdictOf } from './verdict';

export interface GateOptions extends PlanOptions {
  /** An earlier result for the same baseline: its new failures that are gone count as fixed. */
  previous?: Verification;
  /** What passed in `previous` cannot be old now, although the baseline has the user's edits. */
  holdsToPrevious?: boolean;
  onProgress?(checks: CheckResult[]): void;
  onOutput?(text: string): void;
}

interface Job {
  plan: Plan;
  check: PlannedCheck;
  baseline: Baseline;
  result: CheckResult;
  skip: AbortController;
}

/** Judges changes. It knows nothing of turns, so reviews, teams and goals use it as it is. */
export class Gate {
  private readonly cache: BaselineCache = new Map();
  private readonly jobs = new Set<Job>();

  constructor(private readonly guard: Guard) {}

  /** Ends or cancels the check with this id. The verdict is then `unverified` at best. */
  skip(id: string): void {
    for (const job of this.jobs) if (job.result.id === id) job.skip.abort();
  }

  /** Rejects only if `run` is stopped, or a version cannot be read. */
  async run(comparisons: Comparison[], options: GateOptions, run: Run): Promise<Verification> {
    const changed = comparisons.filter((comparison) => comparison.changed.length > 0);
    if (changed.length === 0) return unverified('no-changes', 'There are no changes to check.');
    const plans = await Promise.all(changed.map((comparison) => planChecks(comparison, options)));
    const jobs = plans
      .flatMap((plan) => this.jobsOf(plan, run))
      .sort((a, b) => costOf(a.check) - costOf(b.check));
    if (jobs.length === 0 && changed.every((comparison) => comparison.changed.every(isProse))) {
      return unverified('no-checks', 'Only prose changed, and no check names it.');
    }

    for (const job of jobs) this.jobs.add(job);
    try {
      if (jobs.length > 0) await this.runJobs(jobs, options, run);
    } finally {
      for (const job of jobs) this.jobs.delete(job);
      for (const baseline of new Set(jobs.map((job) => job.baseline))) await baseline.dispose();
    }
    const found = {
      checks: jobs.map(({ result }) => result),
      tampering: plans.flatMap((plan) => plan.tampering).map((sign) => this.masked(sign)),
    };
    return {
      ...verdictOf(found),
      ...found,
      notes: jobs.length > 0 ? notesOn(plans, run) : [],
      rounds: 0,
    };
  }

  private jobsOf(plan: Plan, { agent }: Run): Job[] {
    const { root } = plan.comparison;
    const baseline = new Baseline(plan, this.cache);
    return plan.checks.map((check) => {
      const folder = path.posix.join(
        root === agent.workspace.root ? '.' : path.basename(root),
        check.folder,
      );
      const result: CheckResult = {
        id: `${root}:${idOf(check)}`,
        name: folder === '.' ? check.name : `${folder}: ${check.name}`,
        command: check.isPinned && check.isScript ? check.steps.join(' && ') : check.command,
        ...{ status: 'pending', durationMs: 0, failures: [] },
        redefined: check.isRedefined || undefined,
      };
      return { plan, check, baseline, result, skip: new AbortController() };
    });
  }

  private async runJobs(jobs: Job[], options: GateOptions, run: Run): Promise<void> {
    const refusal = await workspaceRefusal(
      jobs.map(({ check }) => check),
      run,
    );
    for (const job of jobs) {
      const { check, plan, result } = job;
      run.signal.throwIfAborted();
      const note = refusal ?? (await policyRefusal(check, plan.comparison.root, this.guard, run));
      if (note) {
        job.result = { ...result, status: 'blocked', note };
        continue;
      }
      job.result = { ...result, status: 'running' };
      options.onProgress?.(jobs.map((each) => each.result));
      job.result = await this.runJob(job, options, run);
    }
    run.signal.throwIfAborted();
  }

  private async runJob(job: Job, options: GateOptions, run: Run): Promise<CheckResult> {
    const { check, plan, result } = job;
    const { root } = plan.comparison;
    const log = outputFile(
      run.agent,
      `check-${check.name.slice(0, 40)}-${randomUUID().slice(0, 8)}`,
    );
    await mkdir(path.dirname(log), PRIVATE_FOLDER);
    await writeFile(log, '', { mode: 0o600 });
    const [startedAt, clock] = [(await stat(log)).mtimeMs, Date.now()];
    const signal = AbortSignal.any([run.signal, job.skip.signal]);
    const session = {
      guard: this.guard,
      signal,
      logFile: log,
      onOutput: (text: string) => options.onOutput?.(text),
    };
    const earlier = options.previous?.checks.find(({ id }) => id === result.id);

    const judged = await judge(job, session, options.holdsToPrevious ? earlier : undefined).catch(
      (error: unknown): Judgement => {
        run.signal.throwIfAborted();
        if (job.skip.signal.aborted) return { status: 'skipped', failures: [] };
        return { status: 'incomplete', failures: [], note: messageOf(error) };
      },
    );
    const image = check.image && path.resolve(root, check.image);
    const hasImage = image && (await isFresh(image, startedAt));
    if (image && !hasImage) judged.note ??= `The check left no image at ${check.image}.`;
    const failures = [
      ...judged.failures.map((failure) => this.masked(failure)),
      ...fixedSince(earlier, judged),
    ];
    return {
      ...result,
      ...judged,
      failures,
      log,
      image: hasImage ? image : undefined,
      durationMs: Date.now() - clock,
    };
  }

  private masked<Item extends { message: string }>(item: Item): Item {
    return { ...item, message: this.guard.mask(item.message) };
  }
}

async function judge(
  { check, plan, baseline }: Job,
  session: Session,
  heldTo?: CheckResult,
): Promise<Judgement> {
  const { root } = plan.comparison;
  session.signal.throwIfAborted();
  if (check.probe) return judgeProbe(check, check.probe, root, session);
  const isKnown = heldTo?.status === 'passed' || heldTo?.status === 'failed';
  const excusable = isKnown ? findingsOf([heldTo], 'old').map(({ key }) => key) : undefined;
  return judgeCheck({ check, root, baseline, session, excusable });
}

function fixedSince(earlier: CheckResult | undefined, now: Judgement): CheckResult['failures'] {
  // A run that broke off, as on a syntax error, says nothing of the failures that it did not reach.
  const isWhole = now.status === 'passed' || (now.status === 'failed' && Boolean(now.testsPassed));
  if (!earlier || !isWhole) return [];
  const known = earlier.failures.filter(({ state }) => state !== 'flaky');
  const gone = without(known, now.failures, ({ name }) => name);
  return gone.map((failure) => ({ ...failure, state: 'fixed' }));
}

function notesOn(plans: Plan[], { agent }: Run): string[] {
  const unchecked = plans.filter(
    (plan) => plan.checks.length === 0 && !plan.comparison.changed.every(isProse),
  );
  const unsaved = agent.host.documents.unsaved().map((file) => path.basename(file));
  return [
    ...unchecked.map(
      (plan) => `No check covers the changes in ${path.basename(plan.comparison.root)}.`,
    ),
    ...(unsaved.length > 0 ? [`Unsaved edits were not checked: ${unsaved.join(', ')}.`] : []),
  ];
}
