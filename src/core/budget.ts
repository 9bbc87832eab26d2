import type { Spending, Stop } from './events';
import { promptTokens } from './messages';

export interface Limits {
  maxSteps?: number;
  maxTokens?: number;
  maxCostUsd?: number;
}

/** What one turn may spend. A child's budget draws on its parent's as well. */
export class Budget {
  private spent = { steps: 0, tokens: 0, costUsd: 0 };

  /** `limits` is asked each time, because the policy file can change during a conversation. */
  constructor(
    private readonly limits: () => Limits,
    private readonly parent?: Budget,
  ) {}

  get limitsCost(): boolean {
    return this.limits().maxCostUsd !== undefined || this.parent?.limitsCost === true;
  }

  /** Counted before the request, so that agents side by side cannot all take the last step. */
  takeStep(): void {
    this.spent.steps += 1;
    this.parent?.takeStep();
  }

  charge(spending: Spending): void {
    this.spent.tokens += promptTokens(spending.usage) + spending.usage.output_tokens;
    this.spent.costUsd += spending.costUsd;
    this.parent?.charge(spending);
  }

  reset(): void {
    this.spent = { steps: 0, tokens: 0, costUsd: 0 };
  }

  /** The limit that forbids another step, if there is one. */
  exhausted(): Stop | undefined {
    const { maxSteps = Infinity, maxTokens = Infinity, maxCostUsd = Infinity } = this.limits();
    const { steps, tokens, costUsd } = this.spent;
    if (costUsd >= maxCostUsd) return reached('max_cost', `$${maxCostUsd}`);
    if (tokens >= maxTokens) return reached('max_tokens', `${maxTokens} tokens`);
    if (steps >= maxSteps)
      return reached('max_steps', `${maxSteps} step${maxSteps > 1 ? 's' : ''}`);
    return this.parent?.exhausted();
  }
}

function reached(reason: Stop['reason'], limit: string): Stop {
  const advice = 'Continue the conversation to go on, or raise the limit.';
  return {
    reason,
    detail: `The limit of ${limit} was reached before the work was done. ${advice}`,
  };
}
