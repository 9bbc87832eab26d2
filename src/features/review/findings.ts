import { digest, linesOf } from '../../system/text';
import { anchorAt, locate, overlap } from './anchors';
import type { Branch } from './branch';
import { linesIn } from './changes';
import { bySeverity, isFromModel, type Finding } from './report';

/** The share of words that two findings of different categories must have in common. */
const SIMILAR = 0.3;

export type Draft = Omit<Finding, 'id' | 'anchor'>;

/** Enough of a finding to know it again. */
export type Trace = Pick<Finding, 'id' | 'file' | 'category' | 'title' | 'anchor'>;

export async function currentLines(branch: Branch, file: string): Promise<string[]> {
  const changed = branch.files.find(({ path }) => path === file);
  if (changed) return linesIn(changed);
  const text = await branch.comparison.after.read(file);
  return text === undefined ? [] : linesOf(text);
}

/** `key` tells findings apart where their code does not, as for two failures on one line. */
export async function complete(branch: Branch, draft: Draft, key?: string): Promise<Finding> {
  const anchor = anchorAt(await currentLines(branch, draft.file), draft);
  return { id: digest(draft.file, draft.category, key ?? anchor), ...draft, anchor };
}

/** The finding at the place that its code has now, or nothing if the code was changed. */
export async function relocate<Known extends Trace>(
  branch: Branch,
  known: Known,
): Promise<(Known & Pick<Finding, 'line' | 'endLine'>) | undefined> {
  const file = branch.files.find(({ oldPath }) => oldPath === known.file)?.path ?? known.file;
  const lines = locate(await currentLines(branch, file), known.anchor);
  return lines && { ...known, file, ...lines };
}

export type Placed = Trace & Pick<Finding, 'line' | 'endLine'>;

/** A model words and quotes the same fault differently each time. */
export function isSame(a: Placed, b: Placed): boolean {
  if (a.id === b.id) return true;
  if (!isFromModel(a) || !isFromModel(b) || !overlap(a, b)) return false;
  return kindOf(a) === kindOf(b) || similarity(a.title, b.title) >= SIMILAR;
}

/** Keeps the gravest of each set of duplicates. The titles of the others stay with it. */
export function mergeDuplicates(findings: Finding[]): Finding[] {
  const kept: Finding[] = [];
  for (const finding of findings.toSorted(bySeverity)) {
    const twin = kept.find((other) => isSame(other, finding));
    if (!twin) kept.push({ ...finding });
    else if (twin.title !== finding.title) twin.merged = [...(twin.merged ?? []), finding.title];
  }
  return kept;
}

function kindOf({ category }: Trace): Finding['category'] {
  return category === 'regression' ? 'bug' : category;
}

function similarity(a: string, b: string): number {
  const wordsOf = (text: string): Set<string> =>
    new Set(text.toLowerCase().match(/[\p{L}\d]{4,}/gu));
  const [first, second] = [wordsOf(a), wordsOf(b)];
  const shared = [...first].filter((word) => second.has(word)).length;
  return shared / (first.size + second.size - shared || 1);
}
