import { parseEnv } from 'node:util';
import {
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type OAuthClientProvider,
} from '@modelcontextprotocol/client';
import { childEnvironment } from '../../../system/environment';
import { readText } from '../../../system/files';
import { resolvePath } from '../../../system/paths';
import type { LocalDefinition, RemoteDefinition } from '../schema';
import { TreeTransport } from './stdio';

export type RemoteTransport = StreamableHTTPClientTransport | SSEClientTransport;

export async function localTransport(
  definition: LocalDefinition,
  folder: string,
  onStderr: (text: string) => void,
): Promise<TreeTransport> {
  const { command, args, env, envFile, cwd = '.' } = definition;
  const own = Object.entries(env).map(([name, value]) => [name, value ?? undefined] as const);
  const launch = {
    program: command.startsWith('~') ? resolvePath(folder, command) : command,
    args,
    cwd: resolvePath(folder, cwd),
    env: childEnvironment({
      CLAUDE_PROJECT_DIR: folder,
      ...(envFile && (await readEnvFile(resolvePath(folder, envFile)))),
      ...Object.fromEntries(own),
    }),
  };
  return new TreeTransport(launch, onStderr);
}

export function remoteTransport(
  { type, url, headers }: RemoteDefinition,
  authProvider?: OAuthClientProvider,
): RemoteTransport {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error(`Its url must be an http:// or https:// address. It is "${url}".`);
  }
  const Transport = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(url), { authProvider, requestInit: { headers } });
}

async function readEnvFile(file: string): Promise<NodeJS.ProcessEnv> {
  const text = await readText(file);
  if (text === undefined) throw new Error(`Its envFile ${file} does not exist. Create it.`);
  return parseEnv(text);
}
