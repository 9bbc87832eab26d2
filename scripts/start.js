import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { installCodeServer, installInCodeServer, startCodeServer } from './setup/code-server.js';
import { installNodePackages } from './setup/packages.js';
import { CACHE, findProgram, main, ROOT, run } from './setup/programs.js';
import { build, pack } from './setup/vsix.js';

const PLAYGROUND = path.join(CACHE, 'playground');
// The browser keeps secrets by port, so a steady one keeps the key from one start to the next.
const USUAL_PORT = 8357;

await main(async () => {
  installNodePackages();
  build();
  const example = copyExample();
  const code = findProgram('code');
  if (code) run(code, ['--new-window', `--extensionDevelopmentPath=${ROOT}`, example]);
  else await serve(example);
});

/** The tests need the example's bug, so it is a copy that gets fixed. An earlier copy is kept. */
function copyExample() {
  const copy = path.join(PLAYGROUND, 'latency-report');
  if (!existsSync(copy)) {
    cpSync(path.join(ROOT, 'examples', 'latency-report'), copy, { recursive: true });
  }
  console.log(`The example project is in ${copy}. Delete that folder to start afresh.`);
  return copy;
}

async function serve(folder) {
  installCodeServer();
  const data = path.join(PLAYGROUND, 'data');
  const profile = { data, extensions: path.join(PLAYGROUND, 'extensions') };
  const vsix = path.join(PLAYGROUND, 'bridle.vsix');
  seedSettings(path.join(data, 'User', 'settings.json'));
  await pack(vsix);
  installInCodeServer(profile, [vsix]);

  const start = (port) => startCodeServer(profile, { port });
  const server = await start(USUAL_PORT).catch(() => start(0));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, server.stop);
  console.log(`\nOpen ${server.url}?${new URLSearchParams({ folder })}`);
  console.log('Then click Bridle in the activity bar. Ctrl+C stops the server.');
  await server.ended;
}

/** Keeps the editor's own chat and welcome page out of the way. Later changes are the user's. */
function seedSettings(file) {
  if (existsSync(file)) return;
  const settings = {
    'telemetry.telemetryLevel': 'off',
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
    'workbench.startupEditor': 'readme',
  };
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(settings, null, 2));
}
