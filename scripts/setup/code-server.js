import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { CACHE, findProgram, run } from './programs.js';

const VERSION = '4.114.0';
const PREFIX = path.join(CACHE, `code-server-${VERSION}`);
// The package's own launcher would run the `node` on PATH, which may be too old for it.
const NODE = path.join(PREFIX, 'bin', 'node');
const ENTRY = path.join(PREFIX, 'share', 'code-server', 'out', 'node', 'entry.js');

export const hasCodeServer = () => existsSync(NODE) && existsSync(ENTRY);
export const findConda = () => findProgram('micromamba', 'mamba', 'conda');

export function installCodeServer() {
  if (hasCodeServer()) return;
  const conda = findConda();
  if (!conda) {
    throw new Error(
      'Desktop VS Code cannot be used here, and code-server is installed with micromamba, mamba or conda, none of which is on PATH. Install VS Code with its "code" command, or micromamba, and try again.',
    );
  }
  console.log(`Installing code-server ${VERSION} in ${PREFIX}`);
  run(conda, ['create', '-y', '-q', '-p', PREFIX, '-c', 'conda-forge', `code-server=${VERSION}`]);
}

/** A profile is `{ data, extensions }`: two folders that keep this editor apart from the user's. */
export function installInCodeServer(profile, vsixFiles) {
  const installs = vsixFiles.flatMap((file) => ['--install-extension', file]);
  run(NODE, [...argumentsFor(profile), ...installs, '--force'], {
    env: environment(process.env),
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

/** Serves the editor on a loopback port, in a process group of its own that `stop` ends. */
export async function startCodeServer(profile, { port = 0, args = [], env = process.env } = {}) {
  const flags = ['--disable-telemetry', '--disable-update-check', '--disable-proxy'];
  const address = ['--bind-addr', `127.0.0.1:${port}`, '--auth', 'none'];
  const server = spawn(NODE, [...argumentsFor(profile), ...address, ...flags, ...args], {
    env: environment(env),
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const ended = new Promise((resolve) => server.once('exit', resolve));
  const kill = () => {
    if (server.exitCode === null && server.signalCode === null) process.kill(-server.pid);
  };
  process.once('exit', kill);
  const stop = () => {
    process.off('exit', kill);
    kill();
    return ended;
  };
  return { url: await addressOf(server), ended, stop };
}

function addressOf(server) {
  return new Promise((resolve, reject) => {
    let output = '';
    const read = (chunk) => {
      output = (output + chunk).slice(-4000);
      const [, url] = /listening on (http:\S+)\s/.exec(output) ?? [];
      if (url) resolve(url);
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    server.once('error', reject);
    server.once('exit', () => reject(new Error(`code-server did not start:\n${output}`)));
  });
}

function argumentsFor({ data, extensions }) {
  const config = path.join(data, 'code-server.yaml');
  return [ENTRY, '--config', config, '--user-data-dir', data, '--extensions-dir', extensions];
}

/** No marketplace, and nothing that would send code-server to another port or a running window. */
function environment(env) {
  return { ...env, EXTENSIONS_GALLERY: '{}', PORT: undefined, VSCODE_IPC_HOOK_CLI: undefined };
}
