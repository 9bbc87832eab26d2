import type { Card, CardRow } from '../../core/cards';
import type { Goal } from './state';

export const PINNED_ID = 'goal';

/** Stays beside the input while the goal is open. With no `activity`, the agent is idle. */
export function pinnedCard(goal: Goal, activity?: string): Card {
  const goOn = { label: 'Continue', action: 'goal.continue', primary: true };
  return {
    id: PINNED_ID,
    title: 'Goal',
    detail: activity ?? 'not met yet',
    icon: 'target',
    status: activity ? 'running' : undefined,
    // When the agent is idle, the report just above gives the reason.
    rows: rowsOf(activity ? goal : { ...goal, reason: undefined }),
    actions: [...(activity ? [] : [goOn]), { label: 'Clear', action: 'goal.clear' }],
  };
}

/** How a turn left the goal. */
export function reportCard(goal: Goal, id: string, why?: string): Card {
  const isMet = goal.state === 'met';
  const title = goal.state === 'impossible' ? 'Goal cannot be met' : 'Goal not met';
  return {
    id,
    title: isMet ? 'Goal met' : title,
    detail: why,
    status: isMet ? 'ok' : 'error',
    rows: rowsOf(goal),
  };
}

function rowsOf({ text, reason }: Goal): CardRow[] {
  const [label = '', ...output] = reason?.split('\n') ?? [];
  const finding = { label, icon: 'info', output: output.join('\n') || undefined };
  return [{ label: text, icon: 'target' }, ...(reason ? [finding] : [])];
}
