import { spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readBody } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';

const file = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const REFERENCE = file('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');

/** The official reference server, as an entry of `.mcp.json`. */
export const reference = { command: process.execPath, args: [REFERENCE, 'stdio'] };

/** test/fixtures/mcp/server.js, which adds each process that it starts to the file `pids`. */
export const fixture = (...traits: string[]) => ({
  command: process.execPath,
  args: [file('../fixtures/mcp/server.js'), ...traits],
  env: { PIDS: 'pids' } as Record<string, string>,
});

export const mcpJson = (mcpServers: object) => ({
  '.mcp.json': JSON.stringify({ mcpServers }, null, 2),
});

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** The reference server over HTTP, until the test ends. */
export async function startReference(transport: 'streamableHttp' | 'sse') {
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), 'close');
  const start = async () => {
    const child = spawn(process.execPath, [REFERENCE, transport], {
      env: { ...process.env, PORT: String(port) },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    await new Promise((resolve, reject) => {
      child.stderr.on('data', (data) => `${data}`.includes(`on port ${port}`) && resolve(port));
      child.on('exit', () => reject(new Error('The reference server did not start.')));
    });
    return child;
  };
  let child = await start();
  return {
    url: `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}`,
    async restart() {
      child.kill('SIGKILL');
      await once(child, 'exit');
      child = await start();
    },
  };
}

/** A server on the official SDK behind bearer tokens, with an OAuth server that always consents. */
export async function startProtectedServer(
  cleanUp: (close: () => void) => void = onTestFinished,
  userInfo = '',
) {
  const accepted = new Set<string>();
  const refreshTokens = new Set<string>();
  const challenges = new Map<string, string | null>();
  const grants: string[] = [];
  const mcp = toNodeHandler(
    createMcpHandler(() => {
      const server = new McpServer({ name: 'vault', version: '1.0.0' });
      server.registerTool('open', {}, () => ({ content: [{ type: 'text', text: 'It is open.' }] }));
      return server;
    }),
  );

  async function token(request: IncomingMessage): Promise<[number, object]> {
    const form = new URLSearchParams(await readBody(request));
    const proof = createHash('sha256')
      .update(`${form.get('code_verifier')}`)
      .digest('base64url');
    const isValid = form.has('code')
      ? challenges.get(form.get('code')!) === proof
      : refreshTokens.delete(form.get('refresh_token')!);
    if (!isValid) return [400, { error: 'invalid_grant' }];
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    grants.push(form.get('grant_type')!);
    accepted.add(access_token);
    refreshTokens.add(refresh_token);
    return [200, { access_token, refresh_token, token_type: 'Bearer' }];
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, origin);
    const json = (status: number, body: object, headers = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    if (pathname === '/mcp') {
      if (accepted.has(`${request.headers.authorization}`.slice(7))) return mcp(request, response);
      const challenge = `Bearer resource_metadata="${origin}/about"`;
      return json(401, { error: 'invalid_token' }, { 'www-authenticate': challenge });
    }
    if (pathname === '/about') return json(200, { resource: url, authorization_servers: [origin] });
    if (pathname === '/.well-known/oauth-authorization-server') {
      return json(200, {
        issuer: origin,
        authorization_endpoint: `${origin.replace('//', `//${userInfo}`)}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      });
    }
    if (pathname === '/register') {
      return json(201, { ...JSON.parse(await readBody(request)), client_id: randomUUID() });
    }
    if (pathname === '/token') return json(...(await token(request)));
    if (pathname !== '/authorize') return json(404, {});
    const code = randomUUID();
    challenges.set(code, searchParams.get('code_challenge'));
    const answer = new URLSearchParams({ code, state: searchParams.get('state')! });
    response.writeHead(302, { location: `${searchParams.get('redirect_uri')}?${answer}` }).end();
  });
  const origin: string = `http://127.0.0.1:${await listen(server)}`;
  const url = `${origin}/mcp`;
  cleanUp(() => server.close().closeAllConnections());
  return { url, accepted, refreshTokens, grants };
}
