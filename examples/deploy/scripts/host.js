// A host for static sites. It stands in for your platform, and keeps its releases in memory.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const token = process.env.DEPLOY_TOKEN;
if (!token) throw new Error('Set DEPLOY_TOKEN to a value of your choice.');

const first = {
  'index.html': '<h1>Coming soon</h1>\n',
  'config.json': '{ "runtime": "static-2" }\n',
};
const releases = new Map([['first', { id: 'first', files: first }]]);
let live = releases.get('first');
let isStarting = false;

/** Like a real host, it needs a moment to start, and buries the cause of a fault in its log. */
function health() {
  if (isStarting) {
    isStarting = false;
    return [503, 'The release is starting.'];
  }
  const { runtime } = JSON.parse(live.files['config.json']);
  if (runtime === 'static-2') return [200, `${live.id} is healthy.`];
  const noise = (text) => Array.from({ length: 400 }, (_, index) => `${text} ${index}`);
  const cause = `Error: the runtime "${runtime}" is not offered here.`;
  return [500, [...noise('unpacking layer'), cause, ...noise('restarting worker')].join('\n')];
}

async function route(request) {
  if (request.url === '/') return [200, live.files['index.html']];
  if (request.url === '/health') return health();
  if (request.headers.authorization !== `Bearer ${token}`) return [401, 'The token is wrong.'];
  if (request.method === 'PUT') {
    const release = await json(request);
    if (release.files) releases.set(release.id, release);
    if (!releases.has(release.id)) return [404, `There is no release ${release.id}.`];
    [live, isStarting] = [releases.get(release.id), true];
  }
  return [200, JSON.stringify(live)];
}

const server = createServer(async (request, response) => {
  const [status, body] = await route(request).catch((error) => [500, `Error: ${error.message}`]);
  response.writeHead(status).end(body);
});
server.listen(process.env.PORT ?? 4720, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
