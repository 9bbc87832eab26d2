import type { SlashCommand } from '../../core/feature';

const PROMPT = `Draft an AGENTS.md in the workspace root, for coding agents that are new to this repository.

First look: the README, the manifests and their scripts, CI, linter settings, a few typical source and test files, the latest commit messages, and any rule files for other agents.

Write what an agent cannot quickly see for itself, in under 60 lines:
- the exact commands to set up, build, lint, run all tests and run one test
- the architecture in a few sentences, and where new code goes
- conventions that differ from the language's usual ones
- traps: generated files, required services, what must not be touched

State only what you found. Leave out general advice, lists of files, and secrets. If AGENTS.md exists, improve it with Edit and keep what people wrote. If a CLAUDE.md exists, it is read in place of AGENTS.md: do not repeat it, and add the line @AGENTS.md to it unless it has that line or is the same file.`;

export const initCommand: SlashCommand = {
  name: 'init',
  description: 'Draft an AGENTS.md from this repository',
  argumentHint: '[what to stress]',
  run: (args) => (args ? `${PROMPT}\n\nThe user adds: ${args}` : PROMPT),
};
