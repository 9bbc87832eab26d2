import { call, type Step } from '../../support/fake-model';
import { fakeModel, openChat, type ChatOptions } from '../../support/harness';
import { createProject, type Files, type Project } from '../../support/project';

export const POLICY = '.bridle/policy.json';

export const bash = (command: string, more = {}) => call('Bash', { command, ...more });
export const write = (file_path: string, content = 'text\n') =>
  call('Write', { file_path, content });
export const read = (file_path: string) => call('Read', { file_path });

export function projectWith(policy: object, files: Files = {}) {
  return createProject({ [POLICY]: JSON.stringify(policy, null, 2), ...files }, { git: false });
}

/** Runs one turn in which the model takes these steps. `texts` are the results of its calls. */
export async function turn(project: Project, steps: Step[], options: ChatOptions = {}) {
  const model = await fakeModel([...steps, 'Done.']);
  const chat = await openChat(project, model, options);
  const stop = await chat.send('Go');
  return { ...chat, model, stop, texts: chat.results().map(({ text }) => text) };
}
