import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { PRIVATE_FOLDER } from '../system/state-file';
import type { Agent } from './agent';

const LARGEST_RESULT_CHARS = 30_000;

/** Where an agent keeps what is too large for its context. Read and Grep reach it. */
export function outputFolder(agent: Agent): string {
  return path.join(agent.log.folder, 'output');
}

export function outputFile(agent: Agent, name: string): string {
  return path.join(outputFolder(agent), `${name.replace(/[^\w.-]/g, '_')}.txt`);
}

export async function saveOutput(agent: Agent, name: string, content: string): Promise<string> {
  const file = outputFile(agent, name);
  await mkdir(path.dirname(file), PRIVATE_FOLDER);
  await writeFile(file, content);
  return file;
}

/** The most characters that one result may hold: about an eighth of a small window. */
export function resultLimit(agent: Agent): number {
  return Math.min(LARGEST_RESULT_CHARS, Math.floor(agent.model.contextWindow / 2));
}

/** Keeps the head and tail of a long text, and says where the whole is. */
export async function limitText(
  agent: Agent,
  name: string,
  content: string,
  limit = resultLimit(agent),
): Promise<string> {
  if (content.length <= limit) return content;
  const file = await saveOutput(agent, `${name}.result`, content);
  const kept = Math.floor(limit / 4);
  const gap = `[${content.length - 2 * kept} characters cut. Read or Grep the whole in ${file}]`;
  return `${content.slice(0, kept)}\n${gap}\n${content.slice(-kept)}`;
}
