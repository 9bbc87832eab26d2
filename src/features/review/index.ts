import type { Agent } from '../../core/agent';
import type { Feature } from '../../core/feature';
import { Emitter } from '../../system/emitter';
import type { ReviewDesk } from './desk';
import type { Report } from './report';
import type { ReviewParts } from './types';

export type { Government } from './types';

export const STORE_FILE = 'reviews.json';

export interface BranchReviews {
  feature: Feature;
  /** Loads the rest of the feature. */
  desk(): Promise<ReviewDesk>;
  /** A review has ended, or a finding was dismissed. */
  reported: Emitter<Report>;
}

export function createReview(agent: Agent, parts: ReviewParts): BranchReviews {
  const reported = new Emitter<Report>();
  const desk = async (): Promise<ReviewDesk> =>
    new (await import('./desk')).ReviewDesk(agent, parts, reported);

  const feature: Feature = {
    name: 'review',
    commands: () => [
      {
        name: 'review',
        description: 'Review the current branch, and prove what is found',
        argumentHint: '[base] [--checks-only] [--full]',
        standsAlone: true,
        run: async (args, run) => (await desk()).command(args, run),
      },
    ],
    actions: {
      'findings.cancel': () => agent.stop(),
      'findings.fix': async (id = '') => void (await (await desk()).fix(id)),
      'findings.dismiss': async (id = '') => (await desk()).dismiss(id),
      'findings.keepTest': async (id = '') => {
        agent.notify('info', `The test is now in ${await (await desk()).keepTest(id)}.`);
      },
    },
    // A crash leaves the card of a review running.
    open() {
      const cards = agent.log.active.flatMap((event) => (event.type === 'card' ? event.card : []));
      const last = cards.findLast(({ id }) => id.startsWith('review-'));
      if (last?.status !== 'running') return;
      agent.show({
        id: last.id,
        title: last.title,
        status: 'error',
        detail: 'Bridle was interrupted. Review again.',
      });
    },
  };
  return { feature, desk, reported };
}
