import { manifest } from './support';

/** The same small project in each language: `add`, and tests of it. */
export interface Kit {
  name: string;
  program: string;
  files: Record<string, string>;
  source: string;
  /** The source, with `add` returning this expression of a and b. */
  add(expression: string): string;
  hanging: string;
  testFile: string;
  tests(...bodies: string[]): string;
  /** A test that `add(2, 3)` gives `sum`. */
  expects(name: string, sum: number): string;
  /** A test that fails unless `marker` exists, and creates it. */
  flaky(marker: string): string;
  /** The name under which the runner reports a test. */
  reported(name: string): string;
  /** What takes the tests out of the project's test command. */
  emptied: Record<string, string>;
}

const makefile = (recipe: string) => ({ Makefile: `test:\n\t${recipe}\n` });

export const node: Kit = {
  name: 'Node',
  program: 'npm',
  files: { 'package.json': manifest({ test: 'node --test' }), '.gitignore': 'node_modules\n' },
  source: 'src/add.js',
  add: (expression) => `export function add(a, b) {\n  return ${expression};\n}\n`,
  hanging: 'export function add() {\n  for (;;);\n}\n',
  testFile: 'test/add.test.js',
  tests: (...bodies) =>
    [
      "import assert from 'node:assert/strict';",
      "import fs from 'node:fs';",
      "import test from 'node:test';",
      "import { add } from '../src/add.js';",
      ...bodies,
    ].join('\n'),
  expects: (name, sum) => `test('${name}', () => {\n  assert.equal(add(2, 3), ${sum});\n});\n`,
  flaky: (marker) => `test('wobbles', () => {
  const seen = fs.existsSync(${marker});
  fs.writeFileSync(${marker}, '');
  assert.ok(seen);
});\n`,
  reported: (name) => name,
  emptied: { 'package.json': manifest({ test: 'exit 0' }) },
};

export const python: Kit = {
  name: 'Python',
  program: 'pytest',
  files: {
    'pyproject.toml': '[project]\nname = "calc"\nversion = "1"\n',
    ...makefile('python3 -m pytest'),
  },
  source: 'calc.py',
  add: (expression) => `def add(a, b):\n    return ${expression}\n`,
  hanging: 'def add(a, b):\n    while True:\n        pass\n',
  testFile: 'test_calc.py',
  tests: (...bodies) => ['import os\n\nfrom calc import add\n', ...bodies].join('\n'),
  expects: (name, sum) => `def test_${name}():\n    assert add(2, 3) == ${sum}\n`,
  flaky: (marker) => `def test_wobbles():
    seen = os.path.exists(${marker})
    open(${marker}, "w").close()
    assert seen\n`,
  reported: (name) => `test_${name}`,
  emptied: makefile('@true'),
};

export const go: Kit = {
  name: 'Go',
  program: 'go',
  files: { 'go.mod': 'module example.test/calc\n\ngo 1.20\n', ...makefile('go test ./...') },
  source: 'calc.go',
  add: (expression) => `package calc\n\nfunc Add(a, b int) int {\n\treturn ${expression}\n}\n`,
  hanging: 'package calc\n\nfunc Add(a, b int) int {\n\tfor {\n\t}\n}\n',
  testFile: 'calc_test.go',
  tests: (...bodies) =>
    ['package calc\n\nimport (\n\t"os"\n\t"testing"\n)\n\nvar _ = os.Args\n', ...bodies].join('\n'),
  expects: (name, sum) => `func Test_${name}(t *testing.T) {
\tif got := Add(2, 3); got != ${sum} {
\t\tt.Errorf("got %d", got)
\t}
}\n`,
  flaky: (marker) => `func Test_wobbles(t *testing.T) {
\t_, err := os.Stat(${marker})
\tos.WriteFile(${marker}, nil, 0o600)
\tif err != nil {
\t\tt.Error("not yet")
\t}
}\n`,
  reported: (name) => `Test_${name}`,
  emptied: makefile('@true'),
};

export const rust: Kit = {
  name: 'Rust',
  program: 'cargo',
  files: {
    'Cargo.toml':
      '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ntest = false\ndoctest = false\n',
    '.gitignore': 'target\nCargo.lock\n',
    ...makefile('cargo test'),
  },
  source: 'src/lib.rs',
  add: (expression) => `pub fn add(a: i32, b: i32) -> i32 {\n    return ${expression};\n}\n`,
  hanging: 'pub fn add(_: i32, _: i32) -> i32 {\n    loop {}\n}\n',
  testFile: 'tests/add.rs',
  tests: (...bodies) => ['use calc::add;\n', ...bodies].join('\n'),
  expects: (name, sum) => `#[test]\nfn ${name}() {\n    assert_eq!(add(2, 3), ${sum});\n}\n`,
  flaky: (marker) => `#[test]
fn wobbles() {
    let seen = std::path::Path::new(${marker}).exists();
    std::fs::write(${marker}, "").unwrap();
    assert!(seen);
}\n`,
  reported: (name) => name,
  emptied: makefile('@true'),
};

/** A correct `add`, a test `adds` that passes, and any further tests. */
export function filesOf(kit: Kit, ...more: string[]): Record<string, string> {
  return {
    ...kit.files,
    [kit.source]: kit.add('a + b'),
    [kit.testFile]: kit.tests(kit.expects('adds', 5), ...more),
  };
}
