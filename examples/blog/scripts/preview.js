// Serves the built site, fetches the post that was changed last, and takes a picture of it.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFile, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { readPosts } from './posts.js';

const server = createServer(({ url }, response) =>
  readFile(`dist/${path.basename(url)}.html`, (error, page) =>
    response.writeHead(error ? 404 : 200, { 'content-type': 'text/html' }).end(page),
  ),
);
await once(server.listen(0, '127.0.0.1').unref(), 'listening');

const [post] = readPosts().sort((a, b) => statSync(b.file).mtimeMs - statSync(a.file).mtimeMs);
const url = `http://127.0.0.1:${server.address().port}/${post.slug}`;
const response = await fetch(url);
if (!(await response.text()).includes('<aside>')) {
  throw new Error(`/${post.slug} has status ${response.status} and no call to action.`);
}

const browser = process.env.CHROME ?? 'chromium';
const profile = mkdtempSync(path.join(tmpdir(), 'preview-'));
const flags = [
  ...['--headless', '--disable-background-networking', '--window-size=800,600'],
  // Chromium refuses its own sandbox to root, as in a container.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  `--user-data-dir=${profile}`,
  `--screenshot=${path.resolve('dist/preview.png')}`,
];
await promisify(execFile)(browser, [...flags, url])
  .catch((error) => {
    throw error.code === 'ENOENT' ? new Error(`Set CHROME: ${browser} is not installed.`) : error;
  })
  .finally(() => rmSync(profile, { recursive: true, force: true, maxRetries: 3 }));
console.log(`dist/preview.png shows /${post.slug}`);
