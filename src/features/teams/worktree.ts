import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import path from 'node:path';
import { ifMissing } from '../../system/errors';
import { git, tryGit } from '../../system/git';

/** What is lent to a worktree is never part of its work. */
const LENT = ['node_modules', '.venv', 'venv', '__pycache__'].map((name) => `--exclude=${name}`);
const OURS = ['user.name=Bridle', 'user.email=bridle@localhost', `core.hooksPath=${devNull}`];

/** Git worktrees of the workspace. The user's index, branches and stash are never touched. */
export class Worktrees {
  /** `mayShow` keeps files that the policy hides out of every commit. */
  constructor(
    readonly root: string,
    private readonly mayShow: (file: string) => boolean,
  ) {}

  /** Where the workspace lies within its repository. */
  async prefix(): Promise<string> {
    const prefix = await tryGit(['rev-parse', '--show-prefix'], { cwd: this.root });
    if (prefix !== undefined) return prefix;
    throw new Error(`A team needs git, and ${this.root} is not in a repository. Use subagents.`);
  }

  /** A commit, on no branch, of the files in `cwd` as they are now. */
  snapshot(cwd = this.root): Promise<string> {
    return inScratch(async (scratch) => {
      const env = { GIT_INDEX_FILE: path.join(scratch, 'index') };
      const index = path.resolve(cwd, await run(cwd, 'rev-parse', '--git-path', 'index'));
      // By the index's own time, git tells which entries are too young to be trusted.
      await cp(index, env.GIT_INDEX_FILE, { preserveTimestamps: true }).catch(ifMissing);
      const listed = await run(cwd, 'ls-files', '-zmo', '--exclude-standard', ...LENT);
      const input = listed
        .split('\0')
        .filter((name) => /[^/]$/.test(name) && this.mayShow(path.join(this.root, name)))
        .join('\0');
      const update = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
      await git(update, { cwd, env, input });
      const tree = await git(['write-tree'], { cwd, env });
      const head = await tryGit(['rev-parse', '--verify', 'HEAD'], { cwd });
      const parent = head ? ['-p', head] : [];
      return run(cwd, 'commit-tree', '--no-gpg-sign', '-m', 'Work in progress', ...parent, tree);
    });
  }

  /** Locked, so that neither `prune` nor a plain `remove` takes it away. */
  async add(folder: string, commit: string): Promise<void> {
    if (existsSync(folder)) await this.remove(folder);
    await run(this.root, 'worktree', 'add', '--quiet', '--detach', '--lock', folder, commit);
  }

  /** Passes through the present files, so that new ones go too and the reflog keeps them. */
  async moveTo(cwd: string, commit: string): Promise<void> {
    await this.measureFrom(cwd, await this.snapshot(cwd));
    await run(cwd, 'checkout', '--quiet', '--detach', '--force', commit);
  }

  /** Makes all that differs from `commit` uncommitted work, also what was committed since. */
  async measureFrom(cwd: string, commit: string): Promise<void> {
    await run(cwd, 'update-ref', '--no-deref', 'HEAD', commit);
    await run(cwd, 'reset', '--quiet');
  }

  async filesIn(cwd: string): Promise<string[]> {
    return (await run(cwd, 'ls-files', '-z')).split('\0');
  }

  async differ(a: string, b: string): Promise<boolean> {
    return (await run(this.root, 'diff-tree', '-r', '--name-only', a, b)) !== '';
  }

  async holdsMoreThan(cwd: string, commit: string): Promise<boolean> {
    return existsSync(cwd) && this.differ(commit, await this.snapshot(cwd));
  }

  /** Node removes the links to lent dependencies without following them. */
  async remove(folder: string): Promise<void> {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    await tryGit(['worktree', 'remove', '--force', '--force', folder], { cwd: this.root });
  }
}

export async function inScratch<Value>(work: (folder: string) => Promise<Value>): Promise<Value> {
  const folder = await mkdtemp(path.join(tmpdir(), 'bridle-team-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

function run(cwd: string, ...args: string[]): Promise<string> {
  return git([...OURS.flatMap((setting) => ['-c', setting]), ...args], { cwd });
}
