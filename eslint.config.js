import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const editor = { regex: '^vscode$', message: 'Only extension.ts and vscode/ may import vscode.' };
const above = (...layers) => ({
  regex: `^(\\.\\./)+(${layers.join('|')})(/|$)`,
  message: 'Imports point one way: see docs/architecture.md.',
});
const otherFeature = (depth) => ({
  regex: `^(\\.\\./){${depth}}[^./][^/]*/`,
  allowTypeImports: true,
  message: 'A feature that needs another gets it as an argument from harness.ts.',
});
const forbid = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});

const fronts = ['extension', 'vscode', 'cli', 'node', 'harness', 'protocol'];
const parts = ['features', 'tools', 'models'];

export default defineConfig(
  { ignores: ['dist', '.vscode-test', 'test-results', 'test/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts', 'webview/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      eqeqeq: 'error',
      'max-lines': ['error', { max: 350 }],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },

  forbid(['src/system/**'], editor, above(...fronts, ...parts, 'changes', 'core')),
  forbid(['src/core/**'], editor, above(...fronts, ...parts, 'changes')),
  forbid(['src/changes/**', 'src/models/**'], editor, above(...fronts, ...parts)),
  forbid(['src/tools/**'], editor, above(...fronts, 'features', 'models')),
  forbid(['src/features/*/*.ts'], editor, above(...fronts, 'models'), otherFeature(1)),
  forbid(['src/features/*/*/*.ts'], editor, above(...fronts, 'models'), otherFeature(2)),
  forbid(['src/harness.ts', 'src/protocol.ts'], editor, {
    regex: '^\\./(vscode|cli|node)/',
    message: 'Hosts import the harness, never the other way round.',
  }),
  forbid(['src/cli/**', 'src/node/**'], editor, above('extension', 'vscode')),
  forbid(['webview/**'], editor, {
    regex: '/src/(?!protocol$)',
    message: 'The webview imports only protocol.ts.',
  }),
);
