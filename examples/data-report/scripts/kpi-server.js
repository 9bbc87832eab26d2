// An MCP server on stdio with one tool. It stands in for your metrics service.
import { createInterface } from 'node:readline';
import { KPIS } from './kpis.js';

const tool = {
  name: 'get_kpi',
  description: 'The current value of a KPI.',
  inputSchema: {
    type: 'object',
    properties: { name: { enum: Object.keys(KPIS) } },
    required: ['name'],
  },
  annotations: { readOnlyHint: true },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'kpi', version: '1.0.0' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: [tool] }),
  'tools/call': ({ arguments: { name } }) => ({
    content: [{ type: 'text', text: KPIS[name] ?? `There is no KPI "${name}".` }],
    isError: !KPIS[name],
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: `Unknown method ${method}` } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
