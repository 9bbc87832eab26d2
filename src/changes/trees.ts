import { randomUUID } from 'node:crypto';
import { withSlashes } from '../system/paths';
import { sameContent, type Version } from './copies';
import { savableSize, stage, type Folder } from './disk/folder';
import { readBlobs } from './disk/repository';
import { Shadow } from './disk/shadow';
import { copyIndex, remove } from './disk/store';
import { readDisk } from './files';
import { earlierContent } from './checkpoints/plan';
import type { Tracker } from './tracker';
import type { ChangeMark, TreeChange, TreeId, Trees } from './types';

const STATUS: Record<string, TreeChange['status']> = { A: 'created', D: 'deleted' };

/** A `TreeId` is the git tree of each workspace folder, joined by dashes. */
export class DiskTrees implements Trees {
  constructor(private readonly tracker: Tracker) {}

  snapshot(): Promise<TreeId> {
    return this.write(new Map());
  }

  async mark(): Promise<ChangeMark> {
    await this.tracker.watcher.settled();
    return this.tracker.journal.end;
  }

  async withoutAgentChanges(mark: ChangeMark): Promise<TreeId> {
    const { journal, watcher, files } = this.tracker;
    await watcher.settled();
    const earlier = new Map<string, Version | undefined>();
    await files.run(async () => {
      for (const path of journal.paths) {
        if (journal.movesSince(path, mark).length === 0) continue;
        const now = readDisk(path);
        const { content } = await earlierContent(journal, path, mark, now);
        if (!sameContent(content, now)) earlier.set(path, journal.copies.save(content));
      }
    });
    return this.write(earlier);
  }

  async diff(from: TreeId, to: TreeId): Promise<TreeChange[]> {
    if (from === to) return [];
    const changes = await this.each(async ({ shadow }, place) => {
      const args = ['diff-tree', '-r', '-z', '--name-status', part(from, place), part(to, place)];
      return [...(await shadow.git(args)).matchAll(/(\w)\0([^\0]*)\0/gy)].map(
        ([, letter = '', name = '']): TreeChange => ({
          path: shadow.pathOf(name),
          status: STATUS[letter] ?? 'edited',
        }),
      );
    });
    return [...new Map(changes.flat().map((change) => [change.path, change])).values()];
  }

  read(tree: TreeId, path: string): Promise<Buffer | undefined> {
    return this.tracker.watcher.withDisk(async (disk) => {
      const folder = disk.folderOf(path);
      if (!folder) return undefined;
      const name = `${part(tree, disk.folders.indexOf(folder))}:${folder.shadow.nameOf(path)}`;
      return (await readBlobs([name], folder.shadow.options(true)))[0];
    });
  }

  list(tree: TreeId, root: string): Promise<string[]> {
    return this.within(tree, root, async (shadow, subtree) => {
      const names = await shadow.git(['ls-tree', '-r', '-z', '--name-only', subtree]);
      return names.split('\0').slice(0, -1);
    }).then((names) => names ?? []);
  }

  async export(tree: TreeId, root: string, target: string): Promise<void> {
    await this.within(tree, root, (own, subtree) =>
      withScratchIndex(own, async (shadow) => {
        await shadow.git(['read-tree', subtree], shadow.options(true));
        const { env, signal } = shadow.options(true);
        const options = { cwd: target, env: { ...env, GIT_WORK_TREE: target }, signal };
        await shadow.git(['checkout-index', '--all', '--force'], options);
      }),
    );
  }

  /** Works on a copy of each index, which leaves the search for the agent's changes undisturbed. */
  private async write(replaced: Map<string, Version | undefined>): Promise<TreeId> {
    const { copies, paths } = this.tracker.journal;
    const trees = await this.each((folder) =>
      withScratchIndex(folder.shadow, async (shadow) => {
        const { files } = await folder.list();
        await copyIndex(folder.shadow.place.index, shadow.place.index);
        // What the agent wrote counts even if git ignores it: it can break the checks too.
        const written = paths.filter(
          (path) => folder.holds(path) && savableSize(path) !== undefined,
        );
        await stage(shadow, [...new Set([...files, ...written])]);
        const own = [...replaced].filter(([path]) => folder.holds(path));
        const sources = own.flatMap(([, version]) =>
          version ? `${withSlashes(copies.fileOf(version))}\n` : [],
        );
        if (sources.length > 0) {
          const options = { ...shadow.options(), input: sources.join('') };
          await shadow.git(['hash-object', '-w', '--no-filters', '--stdin-paths'], options);
        }
        await shadow.set(own.map(([path, version]) => [shadow.nameOf(path), version]));
        return (await shadow.git(['write-tree', '--missing-ok'])).trim();
      }),
    );
    return trees.join('-');
  }

  /** Gives nothing if the tree has no file in `root`. */
  private within<Value>(
    tree: TreeId,
    root: string,
    work: (shadow: Shadow, subtree: string) => Promise<Value>,
  ): Promise<Value | undefined> {
    return this.tracker.watcher.withDisk(async (disk) => {
      const folder = disk.folderOf(root);
      if (!folder) throw new Error(`${root} is not a folder of which checkpoints are kept.`);
      const { shadow } = folder;
      const [top, name] = [part(tree, disk.folders.indexOf(folder)), shadow.nameOf(root)];
      if (name && !(await shadow.git(['ls-tree', top, '--', name]))) return undefined;
      return work(shadow, `${top}:${name}`);
    });
  }

  private each<Value>(work: (folder: Folder, place: number) => Promise<Value>): Promise<Value[]> {
    return this.tracker.watcher.withDisk((disk) => {
      if (disk.folders.length === 0) throw new Error([...disk.gaps].join(' '));
      return Promise.all(disk.folders.map(work));
    });
  }
}

function part(tree: TreeId, place: number): string {
  const id = tree.split('-')[place];
  if (!id || !/^[0-9a-f]{40}$/.test(id))
    throw new Error(`${tree} is not a tree of this workspace.`);
  return id;
}

async function withScratchIndex<Value>(
  { place }: Shadow,
  work: (shadow: Shadow) => Promise<Value>,
): Promise<Value> {
  const index = `${place.index}-${randomUUID()}`;
  try {
    return await work(new Shadow({ ...place, index }));
  } finally {
    await remove(index);
  }
}
