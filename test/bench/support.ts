import { createProject } from '../support/project';

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Committed files of 30 lines, 50 to a folder at most. The nth is `p(n%20)/d(n%1000)/f(n).txt`. */
export function repository(count: number) {
  const names = Array.from({ length: count }, (_, n) => `p${n % 20}/d${n % 1000}/f${n}.txt`);
  const files = names.map((name) => [name, `first line\n${`${name}\n`.repeat(29)}`]);
  const project = createProject(Object.fromEntries(files), { git: false });
  project.git('init', '--quiet');
  project.git('config', 'gc.auto', '0');
  // One pack, as after a clone.
  project.git('-c', 'core.bigFileThreshold=1', 'add', '--all');
  project.commit();
  return project;
}
