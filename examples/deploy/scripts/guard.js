// The policy allows the release commands for the workflow, whose steps pass no hook.
// This hook keeps them from the agent, so that no release skips the approval.
import { json } from 'node:stream/consumers';

const { tool_input } = await json(process.stdin);
if (tool_input.command.trim() !== 'npm test') {
  console.error('Only "npm test" can be run here. To release, ask the user to run /deploy.');
  process.exit(2);
}
