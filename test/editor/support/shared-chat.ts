import { afterAll, afterEach, expect } from 'vitest';
import { startFakeModel, type Script } from '../../support/fake-model';
import type { Project } from '../../support/project';
import { ChatPage } from './chat';
import { startEditor, type EditorOptions } from './editor';

interface Options extends EditorOptions {
  script?: Script;
  /** `false` leaves the sidebar closed, and so Bridle unloaded. */
  open?: boolean;
}

/** An editor on `project` and a fake model, for all tests of a file. Await it at the top. */
export async function sharedChat(project: Project, { script, open = true, ...rest }: Options = {}) {
  const model = await startFakeModel(script);
  const env = { ...project.env, ...model.env };
  const editor = await startEditor({ folders: [project.root], env, ...rest });
  afterEach(() => expect(model.refused.map(({ reason }) => reason)).toEqual([]));
  afterAll(async () => {
    await editor.close();
    await model.close();
  });
  const chat = new ChatPage(editor);
  if (open) await chat.open();
  return { model, editor, chat };
}
