import type { LogEvent } from '../../core/events';
import type { Feature } from '../../core/feature';
import { callsOf } from '../../core/messages';

const WARN_AT = 3;
const STOP_AT = 6;

/** Small models send one failing call again and again, until the budget is spent. */
export const repeats: Feature = {
  name: 'repeats',
  beforeRequest({ agent, signal }) {
    const times = sameFailures(agent.log.active);
    const what = `the same call ${times} times in a row, and it failed in the same way each time`;
    if (times === WARN_AT) {
      agent.remind(
        'repeats',
        `You made ${what}. Do something else, or tell the user what is in the way.`,
      );
    }
    if (times < STOP_AT) return;
    const detail = `The model made ${what}. Tell it what to do instead, or choose a stronger model.`;
    agent.stop({ reason: 'blocked', detail });
    signal.throwIfAborted();
  },
};

/** How many of this turn's latest replies had the same calls, all with the same errors. */
function sameFailures(events: readonly LogEvent[]): number {
  let times = 0;
  let latest: string | undefined;
  let errors: string[] = [];
  for (let at = events.length - 1; at >= 0; at--) {
    const event = events[at];
    if (event?.type === 'input' && event.source === 'user') break;
    if (event?.type === 'stop' || (event?.type === 'result' && !event.isError)) break;
    if (event?.type === 'result') errors.push(JSON.stringify(event.content));
    if (event?.type !== 'reply') continue;
    const calls = callsOf(event.content).map(({ name, input }) => [name, input]);
    const step = JSON.stringify([calls, errors.sort()]);
    if (calls.length === 0 || step !== (latest ??= step)) break;
    times++;
    errors = [];
  }
  return times;
}
