import { installNodePackages } from './setup/packages.js';
import { main } from './setup/programs.js';
import { build, pack } from './setup/vsix.js';

await main(async () => {
  installNodePackages();
  build();
  await pack();
});
