import type { Session } from './client/session';
import type { Server } from './server';
import { qualified } from './tools';

const LONGEST_NAMES = 500;
const LONGEST_INSTRUCTIONS = 1000;

/**
 * What the model is told once a server is ready. The tool list cannot say it: that is fixed before
 * any server has answered.
 */
export function introduce(server: Server, session: Session, toolNames: string[]): string {
  const prefix = `${qualified(server)}__`;
  const names = toolNames.map((name) => name.slice(prefix.length)).join(', ');
  const instructions = session.client.getInstructions()?.trim();
  const lines = [
    `Tool reaches the MCP server ${qualified(server)}. Its tools, each after ${prefix}: ${clip(names, LONGEST_NAMES)}`,
    instructions && `It says of itself: ${quote(clip(instructions, LONGEST_INSTRUCTIONS))}`,
  ];
  return lines.filter(Boolean).join('\n');
}

function clip(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return read < text.length ? `${text.slice(0, read)}…` : text;
}

/** A server's words must not be able to close the reminder that carries them. */
function quote(text: string): string {
  return `"${text.replace(/<(?=\/?system-reminder)/gi, '‹').replace(/\s+/g, ' ')}"`;
}
