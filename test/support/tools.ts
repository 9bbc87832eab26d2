import { execFileSync } from 'node:child_process';
import { expect, vi } from 'vitest';
import { call } from './fake-model';
import { fakeModel, openChat, type ChatOptions } from './harness';
import { createProject, type Files } from './project';

/** A chat in which the test plays the model. */
export async function toolChat(files: Files = {}, options: ChatOptions & { git?: boolean } = {}) {
  const { git = false, ...rest } = options;
  const project = createProject(files, { git });
  const model = await fakeModel(() => 'Done.');
  const chat = await openChat(project, model, { mode: 'bypassPermissions', ...rest });
  /** Makes the calls in one reply, and gives the results as the model gets them. */
  async function useAll(calls: [name: string, input: object][]) {
    const next = model.requests.length + 1;
    model.push(calls.map(([name, input]) => call(name, input)));
    expect(await chat.send('Go.')).toEqual({ reason: 'done' });
    return model.requests[next].results;
  }
  const use = async (name: string, input: object) => (await useAll([[name, input]]))[0];
  return { project, model, chat, use, useAll };
}

/** A zombie has ended, though nobody has collected it. */
export function isRunning(pid: number | string): boolean {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).includes(
      'Z',
    );
  } catch (error: any) {
    if (error.status === 1) return false;
    throw error;
  }
}

export const until = (condition: () => unknown) =>
  vi.waitUntil(condition, { timeout: 60_000, interval: 20 });
