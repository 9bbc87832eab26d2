import type { Agent } from '../../core/agent';
import type { Feature, SlashCommand } from '../../core/feature';
import type { Evidence } from './assess';
import { Pursuit } from './pursuit';

export { goalRecord, type Goal } from './state';

export interface GoalLoop {
  /** Goes after the gate, whose verdict it reads. */
  feature: Feature;
  /** Sets the user's goal, and gives the words that tell the model of it. */
  set(text: string): string;
}

export function createGoal(agent: Agent, evidence: Evidence): GoalLoop {
  const pursuit = new Pursuit(agent, evidence);
  const briefing = (): string => `Work until this goal holds:\n${pursuit.open?.text}`;

  const command: SlashCommand = {
    name: 'goal',
    description: 'Keep working until a goal holds',
    argumentHint: '`npm test` passes and … | clear',
    run(args, _run, { source }) {
      if (args.toLowerCase() === 'clear') return pursuit.clear();
      if (args) pursuit.set(args, source === 'user');
      if (pursuit.open) return briefing();
      return agent.notify('info', 'No goal is set. Write one after /goal.');
    },
  };

  const feature: Feature = {
    name: 'goal',
    commands: () => [command],
    actions: {
      'goal.clear': () => pursuit.clear(),
      'goal.continue': () => void agent.send({ source: 'user', text: '/goal' }),
    },
    open() {
      pursuit.show();
      agent.log.appended.on((event) => event.type === 'rewind' && pursuit.show());
    },
    onInput: () => pursuit.show(),
    carryOver: () => (pursuit.open ? briefing() : undefined),
    beforeStop: (run) => pursuit.beforeStop(run),
    afterRun: (stop) => pursuit.afterRun(stop),
  };

  return {
    feature,
    set(text) {
      pursuit.set(text, true);
      return briefing();
    },
  };
}
