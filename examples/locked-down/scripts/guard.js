// A hook for what rules can't say: a word anywhere in a command, also in an allowed one.
import { json } from 'node:stream/consumers';

const { tool_input } = await json(process.stdin);
const [word] = /\b(prod(uction)?|billing|stripe)(?![a-z])/i.exec(tool_input.command) ?? [];
if (word) {
  console.error(`Commands that touch "${word}" are refused in this project.`);
  process.exit(2);
}
