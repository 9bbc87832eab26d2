import type { RestoreStep } from '../types';

const VERBS = { revert: 'Revert', recreate: 'Bring back', delete: 'Delete' };

/** A line for each step, up to `limit`. */
export function stepLines(
  steps: readonly RestoreStep[],
  nameOf: (path: string) => string,
  limit = Infinity,
): string[] {
  const lines = steps
    .slice(0, limit)
    .map(({ action, path, conflict }) =>
      [`${VERBS[action]} ${nameOf(path)}`, conflict ?? []].flat().join(': '),
    );
  return steps.length > limit ? [...lines, `and ${steps.length - limit} more`] : lines;
}

export function countFiles(count: number): string {
  return `${count} ${count === 1 ? 'file' : 'files'}`;
}
