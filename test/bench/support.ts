import { createProject } from '../support/project';

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Committed files of 30 lines, 20 to a folder. The first 80 lie where `measure.js` looks for them. */
export function repository(count: number) {
  const names = Array.from(
    { length: count },
    (_, n) => `p${Math.floor(n / 1000)}/d${Math.floor(n / 20)}/f${n}.txt`,
  );
  const files = names.map((name) => [name, `first line\n${`${name}\n`.repeat(29)}`]);
  const project = createProject(Object.fromEntries(files), { git: false });
  project.git('init', '--quiet');
  project.git('config', 'gc.auto', '0');
  // One pack, as after a clone.
  project.git('-c', 'core.bigFileThreshold=1', 'add', '--all');
  project.commit();
  return project;
}
