import { call } from '../../support/fake-model';
import { fakeModel, openChat, type ChatOptions } from '../../support/harness';
import { mcpJson } from '../../support/mcp';
import { createProject, type Files, type Project } from '../../support/project';

export const never = new AbortController().signal;

export function openWith(servers: object, options: ChatOptions = {}, files: Files = {}) {
  return reopen(createProject({ ...mcpJson(servers), ...files }, { git: false }), options);
}

export async function reopen(project: Project, options: ChatOptions = {}) {
  const model = await fakeModel();
  const chat = await openChat(project, model, { mode: 'bypassPermissions', ...options });
  return {
    ...chat,
    project,
    model,
    server: (name: string) => chat.mcp.servers.named(name),
    notices: () => chat.events('notice').map(({ text }) => text),
    pids: () => (project.exists('pids') ? project.read('pids').trim().split('\n').map(Number) : []),
    /** A turn in which the model makes this one call. */
    async use(name: string, input?: object) {
      model.push(call('Tool', { name, input }), 'Done.');
      await chat.send('Go on');
      return chat.results().at(-1)!;
    },
    /** A turn without calls. Gives the messages that the model got. */
    async say(text: string) {
      model.push('Done.');
      await chat.send(text);
      return JSON.stringify(model.requests.at(-1)!.body.messages);
    },
  };
}
