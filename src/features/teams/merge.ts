import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Documents, FileEdit } from '../../core/host';
import { git, gitBytes, tryGit } from '../../system/git';
import { inScratch } from './worktree';

const CHANGE = /:(\d+) (\d+) \w+ \w+ \w+\0([^\0]+)\0/g;
const ABSENT = '000000';

type Content = Buffer | undefined;

/** What a teammate's change makes of a file as the user has it now. */
export interface Merged extends FileEdit {
  name: string;
  /** `after` then has conflict markers, or is `before` where no marker can say it. */
  hasConflict: boolean;
  becomesExecutable: boolean;
}

export interface Merge {
  files: Merged[];
  /** Links and submodules, which an edit cannot write. */
  leftOut: string[];
}

/** Works out, and writes nothing. */
export async function mergeOf(
  root: string,
  documents: Documents,
  [from, to]: [string, string],
): Promise<Merge> {
  const merge: Merge = { files: [], leftOut: [] };
  const changes = await git(['diff-tree', '-r', '-z', '--relative', from, to], { cwd: root });
  for (const [, oldMode = '', newMode = '', name = ''] of changes.matchAll(CHANGE)) {
    if ([oldMode, newMode].some((mode) => mode !== ABSENT && !mode.startsWith('100'))) {
      merge.leftOut.push(name);
      continue;
    }
    const read = async (commit: string, mode: string): Promise<Content> =>
      mode === ABSENT
        ? undefined
        : gitBytes(['cat-file', '--filters', `${commit}:./${name}`], { cwd: root });
    const file = path.join(root, name);
    const before = await documents.read(file);
    const [base, theirs] = await Promise.all([read(from, oldMode), read(to, newMode)]);
    const becomesExecutable = newMode === '100755' && oldMode !== newMode;
    const merged = await threeWay(before, ...inLineEndsOf(before, base, theirs));
    merge.files.push({ path: file, name, before, becomesExecutable, ...merged });
  }
  return merge;
}

/** The files in which a conflict is still marked. */
export async function unresolved(cwd: string, from: string, to: string): Promise<string[]> {
  const args = ['diff-tree', '-r', '--name-only', '--relative', '-G^<<<<<<< workspace', from, to];
  return (await git(args, { cwd })).split('\n').filter(Boolean);
}

async function threeWay(
  ours: Content,
  base: Content,
  theirs: Content,
): Promise<Pick<Merged, 'after' | 'hasConflict'>> {
  const isOurs = (other: Content): boolean => (ours && other ? ours.equals(other) : ours === other);
  if (isOurs(base) || isOurs(theirs)) return { after: theirs, hasConflict: false };
  if (!ours || !theirs) return { after: ours, hasConflict: true };
  return inScratch(async (cwd) => {
    const sides = { workspace: ours, base: base ?? '', teammate: theirs };
    for (const [name, side] of Object.entries(sides)) await writeFile(path.join(cwd, name), side);
    const printed = await tryGit(['merge-file', ...Object.keys(sides)], { cwd });
    const after = await readFile(path.join(cwd, 'workspace'));
    return { after, hasConflict: printed === undefined };
  });
}

/** Git may check a file out with other line ends than the user's copy has. */
function inLineEndsOf(ours: Content, base: Content, theirs: Content): [Content, Content] {
  if (!ours || !base || ours.includes(0) || ours.includes('\r\n') === base.includes('\r\n')) {
    return [base, theirs];
  }
  const end = ours.includes('\r\n') ? '\r\n' : '\n';
  const convert = (side: Content): Content =>
    side && Buffer.from(side.toString('latin1').replace(/\r?\n/g, end), 'latin1');
  return [convert(base), convert(theirs)];
}
