/** Splits at `separator`, but not inside brackets: `*.{ts,js}, Bash(a, b)` has two items. */
export function splitList(written: string, separator: RegExp): string[] {
  const items: string[] = [];
  let item = '';
  let depth = 0;
  for (const char of written) {
    if ('({['.includes(char)) depth++;
    if (')}]'.includes(char) && depth > 0) depth--;
    if (depth === 0 && separator.test(char)) {
      items.push(item);
      item = '';
    } else item += char;
  }
  return [...items, item].map((each) => each.trim()).filter(Boolean);
}

/**
 * Tests relative paths with slashes. A glob without a slash matches at any depth, one that names
 * a folder matches all below it if `folders` is set, and one that starts with `!` excludes.
 */
export async function globMatcher(
  globs: string[],
  { folders = false } = {},
): Promise<(relative: string) => boolean> {
  const { Minimatch } = await import('minimatch');
  const options = { dot: true, nocomment: true, nocase: process.platform !== 'linux' };
  const compile = (glob: string, withFolders: boolean): ((relative: string) => boolean)[] => {
    const bare = glob.replace(/\/$/, '');
    const anchored = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`;
    // Folders such as `[id]` are far more common than character classes.
    const forms = new Set([anchored, anchored.replace(/[[\]]/g, '\\$&')]);
    return [...forms]
      .flatMap((form) => (withFolders || bare !== glob ? [form, `${form}/**`] : [form]))
      .map((form) => new Minimatch(form, options))
      .map((matcher) => (relative) => matcher.match(relative));
  };
  const includes = globs.flatMap((glob) => (glob.startsWith('!') ? [] : compile(glob, folders)));
  const excludes = globs.flatMap((glob) =>
    glob.startsWith('!') ? compile(glob.slice(1), true) : [],
  );
  return (relative) =>
    (includes.length === 0 || includes.some((matches) => matches(relative))) &&
    !excludes.some((matches) => matches(relative));
}
