// A hook that adds each write to audit.jsonl. `bridle policy log` has who allowed or refused it.
import { appendFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';

const { session_id, tool_name, tool_input, tool_response } = await json(process.stdin);
const entry = {
  time: new Date(),
  conversation: session_id,
  tool: tool_name,
  input: tool_input,
  result: tool_response,
};
appendFileSync('audit.jsonl', `${JSON.stringify(entry)}\n`);
