import { allBlocks, blocksOf } from './request';

const TOOL_NAME = /^[a-zA-Z0-9_-]{1,128}$/;
const CALL_ID = /^[a-zA-Z0-9_-]+$/;

const FIELDS: Record<string, string[]> = {
  text: ['text', 'citations'],
  image: ['source'],
  document: ['source', 'title'],
  tool_use: ['id', 'name', 'input', 'caller'],
  tool_result: ['tool_use_id', 'content', 'is_error'],
  thinking: ['thinking', 'signature'],
  redacted_thinking: ['data'],
  server_tool_use: ['id', 'name', 'input'],
  compaction: ['content'],
};

/** What the API answers with a 400, for any model. `paused`: the last reply was `pause_turn`. */
export function* messageFaults(body: any, paused = false): Generator<string> {
  if (!Array.isArray(body.messages) || body.messages.length === 0) {
    return yield 'messages: at least one message is required';
  }
  for (const [at, { role, content }] of body.messages.entries()) {
    if (!['user', 'assistant', 'system'].includes(role)) yield `messages.${at}.role: invalid`;
    if (blocksOf(content).length === 0) yield `messages.${at}: must have non-empty content`;
  }
  for (const block of [...blocksOf(body.system), ...allBlocks(body.messages)]) {
    yield* blockFaults(block);
  }
  const turns = merged(body.messages);
  yield* orderFaults(turns, paused);
  yield* pairingFaults(turns.filter((turn) => turn.role !== 'system'));
  yield* toolFaults(body.tools ?? []);
}

function* blockFaults(block: any): Generator<string> {
  const known = FIELDS[block.type];
  if (!known) return yield `content: Input tag '${block.type}' does not match any expected tag`;
  for (const key of Object.keys(block)) {
    if (![...known, 'type', 'cache_control'].includes(key)) {
      yield `${block.type}.${key}: Extra inputs are not permitted`;
    }
  }
  if (block.type === 'text' && !block.text?.trim()) {
    yield 'text content blocks must contain non-whitespace text';
  }
  if (/thinking/.test(block.type) && block.cache_control) {
    yield 'thinking.cache_control: Extra inputs are not permitted';
  }
  if (block.type !== 'tool_use') return;
  if (!CALL_ID.test(block.id ?? '')) yield `tool_use.id: String should match ${CALL_ID.source}`;
  if (!block.name) yield 'tool_use.name: String should have at least 1 character';
  if (typeof block.input !== 'object' || !block.input || Array.isArray(block.input)) {
    yield 'tool_use.input: Input should be a valid dictionary';
  }
}

function merged(messages: any[]): { role: string; blocks: any[] }[] {
  const turns: { role: string; blocks: any[] }[] = [];
  for (const { role, content } of messages) {
    if (turns.at(-1)?.role !== role) turns.push({ role, blocks: [] });
    turns.at(-1)!.blocks.push(...blocksOf(content));
  }
  return turns;
}

function* orderFaults(turns: ReturnType<typeof merged>, paused: boolean): Generator<string> {
  if (turns[0]!.role !== 'user') yield 'messages: the first message must use the "user" role';
  if (turns.at(-1)!.role === 'assistant' && !paused) {
    yield 'This model does not support assistant message prefill. End with a user message.';
  }
  for (const [at, { role, blocks }] of turns.entries()) {
    if (role === 'system' && (turns[at - 1]?.role !== 'user' || turns[at + 1]?.role === 'user')) {
      yield 'a system message must follow a user turn, and be last or precede an assistant turn';
    }
    const foreign = role === 'assistant' ? /^(tool_result|image|document)$/ : /tool_use|thinking/;
    for (const { type } of blocks) {
      if (foreign.test(type)) yield `\`${type}\` blocks cannot be in a ${role} message`;
    }
  }
}

function* pairingFaults(turns: ReturnType<typeof merged>): Generator<string> {
  const idsOf = (at: number, type: string): string[] =>
    (turns[at]?.blocks ?? [])
      .filter((block) => block.type === type)
      .map((block) => block.id ?? block.tool_use_id);
  const all = turns.flatMap((_, at) => idsOf(at, 'tool_use'));
  if (new Set(all).size < all.length) yield '`tool_use` ids must be unique';

  for (const [at, { blocks }] of turns.entries()) {
    const results = idsOf(at, 'tool_result');
    for (const id of idsOf(at, 'tool_use')) {
      if (idsOf(at + 1, 'tool_result').includes(id)) continue;
      yield `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${id}`;
    }
    for (const id of results) {
      if (!idsOf(at - 1, 'tool_use').includes(id)) yield `unexpected \`tool_use_id\`: ${id}`;
    }
    if (new Set(results).size < results.length) yield 'each `tool_use` must have a single result';
    if (blocks.slice(0, results.length).some((block) => block.type !== 'tool_result')) {
      yield '`tool_result` blocks must come first in their message';
    }
  }
}

function* toolFaults(tools: any[]): Generator<string> {
  if (new Set(tools.map((tool) => tool.name)).size < tools.length) {
    yield 'tools: Tool names must be unique.';
  }
  for (const [at, tool] of tools.entries()) {
    if (!TOOL_NAME.test(tool.name)) yield `tools.${at}.name: should match ${TOOL_NAME.source}`;
    if (tool.input_schema?.type !== 'object') yield `tools.${at}.input_schema.type: not 'object'`;
    if (['oneOf', 'anyOf', 'allOf'].some((key) => tool.input_schema?.[key])) {
      yield `tools.${at}.input_schema: does not support oneOf, allOf, or anyOf at the top level`;
    }
  }
}
