import { installNodePackages } from './setup/packages.js';
import { main, run, startScript } from './setup/programs.js';
import { installTestEditor } from './setup/test-editor.js';
import { installToolchains } from './setup/toolchains.js';
import { build } from './setup/vsix.js';

await main(async () => {
  installNodePackages();
  const checks = ['lint', 'typecheck'].map(startScript);
  installToolchains();
  await installTestEditor();
  for (const passed of checks) await passed();
  build();
  run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)]);
});
