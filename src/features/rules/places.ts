import { readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { bridleHome } from '../../core/workspace';

/** Whose conventions a file follows. An `instructions` file has no header. */
export type Dialect = 'instructions' | 'claude' | 'cursor' | 'copilot';

export interface RuleFile {
  path: string;
  dialect: Dialect;
  /** The file that is read in its place. */
  overriddenBy?: string;
}

const DEEPEST_FOLDER = 5;

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

/** The administrator's and the user's files, which hold for every project. */
export async function personalRuleFiles(): Promise<RuleFile[]> {
  const claude = process.env.CLAUDE_CONFIG_DIR || path.join(homedir(), '.claude');
  const found = await Promise.all([
    filesNamed(MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code', 'CLAUDE.md'),
    filesNamed(claude, 'CLAUDE.md'),
    filesBelow(path.join(claude, 'rules'), '.md', 'claude'),
    filesNamed(bridleHome(), 'AGENTS.md'),
  ]);
  return found.flat();
}

/** The files that one folder holds for itself and all below it, the most specific last. */
export async function ruleFilesIn(folder: string): Promise<RuleFile[]> {
  const names = await namesIn(folder);
  const named = (name: string): RuleFile[] => pick(folder, names, name);
  const inside = (name: string, find: (sub: string) => Promise<RuleFile[]>): Promise<RuleFile[]> =>
    names.includes(name) ? find(path.join(folder, name)) : Promise.resolve([]);

  const [hidden, ...scoped] = await Promise.all([
    inside('.claude', (sub) => filesNamed(sub, 'CLAUDE.md')),
    inside('.claude', (sub) => filesBelow(path.join(sub, 'rules'), '.md', 'claude')),
    inside('.cursor', (sub) => filesBelow(path.join(sub, 'rules'), '.mdc', 'cursor')),
    inside('.github', (sub) => filesNamed(sub, 'copilot-instructions.md')),
    inside('.github', (sub) =>
      filesBelow(path.join(sub, 'instructions'), '.instructions.md', 'copilot'),
    ),
  ]);
  const claude = [...named('CLAUDE.md'), ...hidden];
  const agents = named('AGENTS.md').map((file) => ({ ...file, overriddenBy: claude[0]?.path }));
  return [
    ...claude,
    ...agents,
    ...named('.cursorrules'),
    ...scoped.flat(),
    ...named('CLAUDE.local.md'),
  ];
}

/** From the top of the file system down to `folder`. */
export function foldersDownTo(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [...foldersDownTo(parent), folder];
}

async function filesNamed(folder: string, name: string): Promise<RuleFile[]> {
  return pick(folder, await namesIn(folder), name);
}

/** Any letter case counts, as it would on macOS and Windows. */
function pick(folder: string, names: string[], wanted: string): RuleFile[] {
  const name = names.includes(wanted)
    ? wanted
    : names.find((each) => each.toLowerCase() === wanted.toLowerCase());
  return name ? [{ path: path.join(folder, name), dialect: 'instructions' }] : [];
}

/** Follows links, since teams share rules that way; the depth limit ends a circle of them. */
async function filesBelow(
  folder: string,
  suffix: string,
  dialect: Dialect,
  depth = 0,
): Promise<RuleFile[]> {
  const found = (await namesIn(folder)).sort().map(async (name) => {
    const file = path.join(folder, name);
    if (name.toLowerCase().endsWith(suffix)) return [{ path: file, dialect }];
    const isFolder = (await stat(file).catch(() => undefined))?.isDirectory();
    return isFolder && depth < DEEPEST_FOLDER ? filesBelow(file, suffix, dialect, depth + 1) : [];
  });
  return (await Promise.all(found)).flat();
}

/** Most of these folders do not exist, and some above the project may not be listed. */
function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}
