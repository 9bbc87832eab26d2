import { installNodePackages } from './setup/packages.js';
import { main, npm, run } from './setup/programs.js';
import { installTestEditor } from './setup/test-editor.js';
import { installToolchains } from './setup/toolchains.js';
import { build } from './setup/vsix.js';

await main(async () => {
  installNodePackages();
  installToolchains();
  await installTestEditor();
  npm('run', 'lint');
  npm('run', 'typecheck');
  build();
  run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)]);
});
