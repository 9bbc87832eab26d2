// A CRM in memory, behind MCP over HTTP. GET /deals shows what it holds.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const STAGES = ['open', 'won', 'lost'];
let deals = [
  { id: 1, account: 'Acme', stage: 'open', daysIdle: 4 },
  { id: 2, account: 'Globex', stage: 'open', daysIdle: 120 },
  { id: 3, account: 'Initech', stage: 'won', daysIdle: 200 },
];

function dealOf({ id, stage = 'open' }) {
  const deal = deals.find((each) => each.id === id);
  if (!deal) throw new Error(`There is no deal ${id}.`);
  if (!STAGES.includes(stage)) throw new Error(`There is no stage "${stage}".`);
  return deal;
}

const id = { type: 'integer' };
const change = { id, stage: { enum: STAGES } };
const tools = [
  ['list_deals', 'Lists all deals.', {}, true, () => deals],
  [
    'preview_update',
    'Shows what update_deal would do.',
    change,
    true,
    (input) => ({ before: dealOf(input), after: { ...dealOf(input), stage: input.stage } }),
  ],
  [
    'update_deal',
    'Moves a deal to a stage.',
    change,
    false,
    (input) => Object.assign(dealOf(input), { stage: input.stage }),
  ],
  [
    'delete_deal',
    'Deletes a deal.',
    { id },
    false,
    (input) => (deals = deals.filter((deal) => deal !== dealOf(input))),
  ],
].map(([name, description, properties, readOnlyHint, run]) => ({
  name,
  description,
  inputSchema: { type: 'object', properties, required: Object.keys(properties) },
  annotations: { readOnlyHint },
  run,
}));

function callTool({ name, arguments: input }) {
  try {
    const value = tools.find((tool) => tool.name === name).run(input);
    return { content: [{ type: 'text', text: JSON.stringify(value) }] };
  } catch (error) {
    return { content: [{ type: 'text', text: error.message }], isError: true };
  }
}

function answer({ method, params }) {
  if (method === 'tools/list') return { result: { tools } };
  if (method === 'tools/call') return { result: callTool(params) };
  if (method !== 'initialize') return { error: { code: -32601, message: 'Unknown method' } };
  const serverInfo = { name: 'crm', version: '1.0.0' };
  return { result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo } };
}

const server = createServer(async (request, response) => {
  const send = (body) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  // No web page may reach it.
  if (request.headers.origin) return response.writeHead(403).end();
  if (request.url === '/deals') return send(deals);
  const message = request.method === 'POST' && (await json(request).catch(() => undefined));
  if (!message) return response.writeHead(405).end();
  if (message.id === undefined) return response.writeHead(202).end();
  send({ jsonrpc: '2.0', id: message.id, ...answer(message) });
});
server.listen(process.env.PORT ?? 4710, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
