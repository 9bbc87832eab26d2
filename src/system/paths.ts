import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { hasCode } from './errors';

/** Follows every link in `file`, also where the file or a link's target does not exist yet. */
export function realPath(file: string): string {
  try {
    return realpathSync.native(file);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
    if (path.dirname(file) === file) return file;
    const parent = realPath(path.dirname(file));
    const entry = path.join(parent, path.basename(file));
    if (hasCode(error, 'ENOTDIR')) return entry;
    const isDanglingLink = lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink();
    return isDanglingLink ? realPath(path.resolve(parent, readlinkSync(entry))) : entry;
  }
}

/** Whether `file` is `folder` or lies below it. Both are absolute; links are not followed. */
export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** Resolves a path as people write it: absolute, relative to `base`, or starting with `~`. */
export function resolvePath(base: string, written: string): string {
  const fromHome = /^~(?=$|[\\/])/.test(written);
  return fromHome ? path.join(homedir(), written.slice(1)) : path.resolve(base, written);
}

/** The form that globs and git expect. */
export function withSlashes(file: string): string {
  return file.split(path.sep).join('/');
}

/** Short for files in the first root, and absolute otherwise, so that two roots never mix. */
export function displayPath(root: string, file: string): string {
  return isInside(root, file) ? withSlashes(path.relative(root, file)) || '.' : file;
}
