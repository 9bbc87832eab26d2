import type { Writer } from '../changes/types';
import type { Agent } from '../core/agent';
import type { Feature } from '../core/feature';
import type { Guard } from '../core/guard';
import { bashTool } from './bash';

export interface ToolParts {
  agent: Agent;
  guard: Guard;
  writer: Writer;
}

export function builtinTools({ guard }: ToolParts): Feature {
  const open = new AbortController();
  return {
    name: 'tools',
    tools: [bashTool(guard, open.signal)],
    close: () => open.abort(),
  };
}
