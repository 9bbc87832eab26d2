// Runs test/live against Anthropic if a key is set, and else against llama.cpp on loopback.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { findConda } from './setup/code-server.js';
import { installNodePackages } from './setup/packages.js';
import { CACHE, findProgram, main, run } from './setup/programs.js';

const LIVE = path.join(CACHE, 'live');

await main(async () => {
  installNodePackages();
  if (!process.env.ANTHROPIC_API_KEY) {
    process.env.BRIDLE_LIVE_SERVER ||= findProgram('llama-server') ?? installServer();
    process.env.BRIDLE_LIVE_GGUF ||= smallModel();
  }
  const vitest = [
    'node_modules/vitest/vitest.mjs',
    'run',
    '--config',
    'test/live/vitest.config.js',
  ];
  run(process.execPath, [...vitest, ...process.argv.slice(2)]);
});

function installServer() {
  const prefix = path.join(LIVE, 'llama');
  const server = path.join(prefix, 'bin', 'llama-server');
  if (existsSync(server)) return server;
  const conda = findConda();
  if (!conda) throw new Error('Put llama-server or micromamba on PATH, or set ANTHROPIC_API_KEY.');
  run(conda, ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'llama.cpp=*=cpu*']);
  return server;
}

function smallModel() {
  const model = path.join(LIVE, 'smollm2-135m.gguf');
  if (existsSync(model)) return model;
  const python = path.join(LIVE, 'python', 'bin', 'python');
  run('python3', ['-m', 'venv', path.join(LIVE, 'python')]);
  run(python, ['-m', 'pip', 'install', '--quiet', 'gguf', 'huggingface_hub']);
  run(python, ['test/live/to_gguf.py', model]);
  return model;
}
