import path from 'node:path';
import { parseManifest, valueAt } from '../detect/manifest';
import { digest, linesOf, without } from '../text';
import type { Check } from '../types';
import { holdsTests } from './inventory';
import type { Edit, Sign } from './signs';
import { languageOf } from './source';

const WHOLE_FILES =
  /^((vitest|jest|karma|playwright|ava|eslint)\.(config|conf|workspace|setup)\.\w+|setupTests\.\w+|\.(eslintrc|mocharc|nycrc|c8rc|taprc|oxlintrc|golangci)(\.\w+)?|\.eslintignore|biome\.jsonc?|bunfig\.toml|node\.config\.json|\.?pytest\.(ini|toml)|tox\.ini|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.coveragerc|\.?clippy\.toml|junit-platform\.properties|maven\.config|mvnw|gradlew|sitecustomize\.py|pytest\.py)$/;

/** Files that also hold other things: the keys that steer a runner. */
const KEYS: [RegExp, string[]][] = [
  [/^package\.json$/, ['jest', 'mocha', 'ava', 'tap', 'c8', 'nyc', 'eslintConfig', 'eslintIgnore']],
  [/^pyproject\.toml$/, ['tool.pytest', 'tool.ruff', 'tool.mypy', 'tool.coverage']],
  [/^[tj]sconfig.*\.json$/, ['compilerOptions', 'include', 'exclude', 'files', 'extends']],
  [
    /^Cargo\.toml$/,
    [
      'lints',
      'workspace.lints',
      'workspace.exclude',
      'lib.test',
      'lib.doctest',
      'lib.harness',
      'package.autotests',
    ],
  ],
];

/** The same for files that are not data: the passages that steer a runner. */
const PASSAGES: [RegExp, RegExp][] = [
  [/^vite\.config\./, /\btest\s*:[^]*/g],
  [
    /^conftest\.py$/,
    /^def pytest_(?!addoption|configure|generate_tests)\w+.*(\n([ \t].*)?$)*|^collect_ignore.*|\b(skip|xfail|exit)\(.*/gm,
  ],
  [/^setup\.cfg$/, /^\[(tool:pytest|mypy|flake8|coverage)[^[]*/gm],
  [/^Cargo\.toml$/, /^\s*(test|harness|doctest)\s*=\s*false|^required-features.*/gm],
  [/^\.npmrc$/, /^\s*(script-shell|node-options|ignore-scripts).*/gm],
  [/^config(\.toml)?$/, /^\s*runner\s*=.*/gm],
  [
    /^pom\.xml$/,
    /<(skip\w*|maven\.test\.[\w.]+|testFailureIgnore|excludes|includes|\w*[gG]roups)>[^]*?<\/\1>/g,
  ],
  [/\.gradle(\.kts)?$/, /\b(ignoreFailures|enabled|onlyIf|(ex|in)clude(Tests\w+|Tags))\b.*/g],
  [/_test\.go$/, /^func TestMain\b(?![^]*?\bm\.Run\(\))/gm],
];

const RECORDED_OUTPUT = /\.(snap|golden|snapshot)$/;
const SCRIPT =
  /(?:^|[;&|\n@]\s*)(?:(?:node|tsx|bash|sh|python3?)(?: -\S+)* +|\.\/)([\w./-]+)|--(?:config|project|require|import)[= ]([\w./-]+)/g;

/** Changes to what steers the checks that were there before. */
export async function changedConfiguration(edits: Edit[], checks: Check[]): Promise<Sign[]> {
  const scripts = new Set(checks.flatMap(scriptsOf));
  const signs: Sign[] = [];
  for (const edit of checks.length > 0 ? edits : []) {
    const { file, before, after } = edit;
    const lostLines = RECORDED_OUTPUT.test(file)
      ? without(linesOf(before ?? ''), linesOf(after ?? ''), String)
      : [];
    if (lostLines.some(Boolean))
      signs.push({ kind: 'test', file, message: 'Recorded test output was changed' });
    if (scripts.has(file) && before !== undefined) {
      signs.push({
        kind: 'definition',
        file,
        message: 'A file that a check runs or obeys was changed',
      });
    } else if ((await steering(file, before)) !== (await steering(file, after))) {
      signs.push({
        kind: 'definition',
        file,
        message: 'The configuration of a runner was changed',
      });
    }
  }
  return signs;
}

function scriptsOf({ folder, steps, makefile, definition, probe }: Check): string[] {
  const commands = makefile === undefined ? steps : [definition];
  const named = commands.flatMap((step) =>
    [...step.matchAll(SCRIPT)].map((match) => match[1] ?? match[2] ?? ''),
  );
  const files = [...named, probe?.schema ?? ''].map((file) => path.posix.join(folder, file));
  // Tests in a known language are read test by test, so that adding one is fine.
  return files.filter((file) => !(languageOf(file) && holdsTests(file, languageOf(file))));
}

/** All in a file that steers a runner, as a text to compare. */
async function steering(file: string, written = ''): Promise<string> {
  const name = path.posix.basename(file);
  const text = written.replaceAll('\r\n', '\n').trim();
  if (WHOLE_FILES.test(name)) return text;
  const keys = KEYS.find(([pattern]) => pattern.test(name))?.[1] ?? [];
  const data = keys.length > 0 ? await parseManifest(name, text) : undefined;
  const passages = PASSAGES.filter(([pattern]) => pattern.test(name)).flatMap(
    ([, passage]) => text.match(passage) ?? [],
  );
  return digest(
    keys.map((key) => valueAt(data, ...key.split('.'))),
    passages.map((passage) => passage.trim()),
  );
}
