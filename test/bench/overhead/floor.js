// The least that any harness on Node and the SDK can do: no policy, no checkpoints, no log.
import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';

const run = {
  Read: ({ file_path }) => readFileSync(file_path, 'utf8'),
  Edit({ file_path, old_string, new_string }) {
    writeFileSync(file_path, readFileSync(file_path, 'utf8').replace(old_string, new_string));
  },
  Bash: ({ command }) => execSync(command).toString(),
};
const tools = Object.keys(run).map((name) => ({ name, input_schema: { type: 'object' } }));
const messages = [{ role: 'user', content: 'Go' }];
const client = new Anthropic();

for (;;) {
  const request = { model: process.env.ANTHROPIC_MODEL, max_tokens: 1000, tools, messages };
  const { content } = await client.messages.stream(request).finalMessage();
  const results = content
    .filter(({ type }) => type === 'tool_use')
    .map(({ id, name, input }) => ({
      type: 'tool_result',
      tool_use_id: id,
      content: run[name](input) || 'Done.',
    }));
  if (results.length === 0) break;
  messages.push({ role: 'assistant', content }, { role: 'user', content: results });
}
