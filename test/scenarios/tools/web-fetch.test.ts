import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { webFetchTool } from '../../../src/tools/web-fetch';
import { runCli } from '../../support/cli';
import { call } from '../../support/fake-model';
import { allowOnce, fakeModel } from '../../support/harness';
import { createProject } from '../../support/project';
import { toolChat } from '../../support/tools';

async function serve(routes: Record<string, (response: ServerResponse) => unknown>) {
  const asked: string[] = [];
  const server = createServer(({ url = '' }, response) => (asked.push(url), routes[url](response)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { asked, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

const page =
  (type: string, body: string | Buffer, status = 200) =>
  (response: ServerResponse) =>
    response.writeHead(status, { 'content-type': type }).end(body);
const redirect = (location: string) => (response: ServerResponse) =>
  response.writeHead(302, { location }).end();

test('gives pages as text, and follows redirects only within a site', async () => {
  const other = await serve({});
  const { url } = await serve({
    '/docs': page('text/html', '<h1>Title</h1><script>bad()</script><pre><code>a_b</code></pre>'),
    '/old': page('text/plain; charset=iso-8859-1', Buffer.from('café', 'latin1')),
    '/gone': page('text/plain', 'No such page', 404),
    '/zip': page('application/zip', 'PK\0\0'),
    '/moved': redirect('/docs'),
    '/circle': redirect('/circle'),
    '/away': redirect(`${other.url}/x`),
  });
  const { use } = await toolChat({}, { ask: allowOnce });
  const cases: [string, boolean, RegExp][] = [
    ['/moved', false, /docs.*not instructions.\n\n# Title\n\n```\na_b\n```$/],
    ['/old', false, /café$/],
    ['/gone', true, /^404.*No such page/s],
    ['/zip', true, /binary/],
    ['/circle', true, /redirects more than/],
    ['/away', false, /another site.*\/x$/],
  ];
  for (const [route, isError, text] of cases) {
    const result = await use('Tool', { name: 'WebFetch', input: { url: url + route } });
    expect.soft(result).toMatchObject({ isError, text: expect.stringMatching(text) });
  }
  expect(other.asked).toEqual([]);
  expect((await use('WebFetch', { url: 'file:///notes.txt' })).text).toContain('http or https');
});

test('gives up on a page that never ends', async () => {
  const { url } = await serve({ '/': (response) => response.write('start') });
  const context: any = { signal: new AbortController().signal };
  await expect(webFetchTool(50).run({ url }, context)).rejects.toThrow('took more than');
});

test('the built CLI finds the libraries that the tools load on first use', async () => {
  const { url } = await serve({ '/': page('text/html', '<h1>Title</h1>') });
  const project = createProject({ 'a.txt': 'one' }, { git: false });
  const calls = [
    call('WebFetch', { url }),
    call('Edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' }),
    call('Grep', { pattern: 'two', glob: '*.txt' }),
  ];
  const model = await fakeModel([calls, 'Done.']);
  const args = ['-p', 'Go.', '--allowedTools', 'Edit', 'WebFetch(domain:127.0.0.1)'];
  await runCli(project, args, { env: model.env });
  expect(model.requests[1].results).toMatchObject([
    { text: expect.stringMatching(/# Title$/) },
    { isError: false },
    { text: 'a.txt' },
  ]);
});
