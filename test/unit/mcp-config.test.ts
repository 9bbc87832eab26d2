import { expect, test, vi } from 'vitest';
import { readConfig } from '../../src/features/mcp/config';
import { expand } from '../../src/features/mcp/variables';
import { withSlashes } from '../../src/system/paths';
import { mcpJson } from '../support/mcp';
import { createProject, type Files } from '../support/project';

const noSecrets = { get: async () => undefined, set: async () => undefined };

function read(files: Files | ((root: string) => Files)) {
  const project = createProject({}, { git: false });
  project.write(typeof files === 'function' ? files(project.root) : files);
  return readConfig(project.root, [project.root]);
}

test.for([
  ['a BOM and CRLF', '.mcp.json', '\uFEFF{\r\n"mcpServers": {"db": {"command": "db"}}\r\n}\r\n'],
  ['comments', '.vscode/mcp.json', '{ // mine\n"servers": {"db": {"command": "db",},},}'],
  ["the other file's key", '.mcp.json', '{"servers": {"db": {"type": "STDIO", "command": "db"}}}'],
])('a file with %s loads', async ([, file, text]) => {
  expect(await read({ [file]: text })).toMatchObject({
    servers: [{ name: 'db', definition: { type: 'stdio', command: 'db' } }],
    faults: [],
  });
});

test.for([
  ['{\n"mcpServers": {', /\.mcp\.json:2: .*Correct the JSON/],
  ['{"mcp": {"db": {"command": "db"}}}', /under the key "mcpServers"/],
  ['{"mcpServers": []}', /must be an object/],
  ['{"mcpServers": {\n"db": {}}}', /\.mcp\.json:2: Give it a "command"/],
  ['{"mcpServers": {"db": {"command": "db", "args": "-v"}}}', /args: .*expected array/],
] as const)('%s is reported, and the other file still loads', async ([text, message]) => {
  const other = '{"servers": {"web": {"type": "streamable-http", "url": "http://localhost"}}}';
  expect(await read({ '.mcp.json': text, '.vscode/mcp.json': other })).toMatchObject({
    servers: [{ name: 'web', definition: { type: 'http' } }],
    faults: [{ detail: expect.stringMatching(message) }],
  });
});

test("the order is local, project, editor, user, and Claude Code's choices hold", async () => {
  const from = (command: string, ...names: string[]) =>
    Object.fromEntries(names.map((name) => [name, { command }]));
  const { servers, skipped } = await read((root) => ({
    ...mcpJson(from('project', 'a', 'b', 'on', 'off')),
    '.vscode/mcp.json': JSON.stringify({ servers: from('editor', 'b', 'my.db__2') }),
    '.claude/settings.local.json': '{"enabledMcpjsonServers": ["on"]}',
    '../user/.claude.json': JSON.stringify({
      mcpServers: from('user', 'b', 'c'),
      projects: {
        [withSlashes(root)]: { mcpServers: from('local', 'a'), disabledMcpjsonServers: ['off'] },
      },
    }),
  }));
  expect(servers.map((it: any) => [it.name, it.definition.command, it.needsApproval])).toEqual([
    ['a', 'local', false],
    ['b', 'project', true],
    ['on', 'project', false],
    ['my_db_2', 'editor', true],
    ['c', 'user', false],
  ]);
  expect(skipped.map(({ name }) => name)).toEqual(['a', 'off', 'b', 'b']);
});

test("variables are filled in once, and the model's key is not among them", async () => {
  const cases = {
    '${SET}/${env:SET}': 'a"$&${EMPTY}/a"$&${EMPTY}',
    '${EMPTY}|${EMPTY:-else}|${NOT_SET:-}': '|else|',
    '${NOT_SET}': '${NOT_SET}',
    '${ANTHROPIC_API_KEY}': '${ANTHROPIC_API_KEY}',
    '${workspaceFolderBasename}': 'project',
    '${input:port}': '5432',
  };
  const servers = { db: { command: 'db', args: Object.keys(cases) } };
  const inputs = [{ id: 'port', default: 5432 }, 'nonsense'];
  const config = await read({ '.vscode/mcp.json': JSON.stringify({ servers, inputs }) });
  vi.stubEnv('SET', 'a"$&${EMPTY}');
  vi.stubEnv('EMPTY', '');
  vi.stubEnv('ANTHROPIC_API_KEY', 'the-model-key');
  expect(await expand(config.servers[0], noSecrets)).toMatchObject({
    definition: { args: Object.values(cases) },
    unset: ['NOT_SET', 'ANTHROPIC_API_KEY'],
    missingInputs: [],
  });
});
