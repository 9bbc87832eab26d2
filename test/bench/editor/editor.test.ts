import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { ROOT } from '../../../scripts/setup/programs.js';
import { conversationFolder } from '../../../src/core/conversations';
import { Log } from '../../../src/core/log';
import { NO_USAGE, text } from '../../../src/core/messages';
import { workspaceOf } from '../../../src/core/workspace';
import { ChatPage } from '../../editor/support/chat';
import { startEditor, type Editor } from '../../editor/support/editor';
import { eventually } from '../../editor/support/workbench';
import { call, hold, say, startFakeModel, type FakeRequest } from '../../support/fake-model';
import { createProject } from '../../support/project';

const LINES = Array.from(
  { length: 50_000 },
  (_, n) => `line ${n} of a long file, mark ${n % 250};`,
);
const project = createProject(
  { 'long.txt': `${LINES.join('\n')}\n`, 'short.txt': 'A line of a short file.\n'.repeat(10) },
  { cleanUp: afterAll },
);
let respond: (request: FakeRequest) => any = () => 'Fine.';
const model = await startFakeModel((request) => respond(request), { contextWindow: 30_000 });
const probeFile = path.join(project.base, 'probe');
const table: Record<string, { value: number; target?: number; cpu?: number }> = {};
let editor: Editor;
let chat: ChatPage;

beforeAll(async () => {
  editor = await startEditor({
    folders: [project.root],
    env: { ...project.env, ...model.env, PROBE_FILE: probeFile, NODE_COMPILE_CACHE: undefined },
    extensions: [path.join(ROOT, 'test', 'fixtures', 'probe')],
  });
  chat = new ChatPage(editor);
  await eventually(() => probe('block'));
});
afterAll(async () => {
  console.table(table);
  await editor?.close();
  await model.close();
  expect(model.refused.map(({ reason }) => reason)).toEqual([]);
});

function report(name: string, value: number, target?: number, cpu?: number) {
  const round = (number: number) => Math.round(number * 10) / 10;
  table[name] = {
    value: round(value),
    ...(target && { target: round(target) }),
    ...(cpu && { cpu: round(cpu) }),
  };
  if (target) expect.soft(value, name).toBeLessThan(target);
}

async function probe(what: 'block' | 'heap'): Promise<any> {
  return (await fetch(`${readFileSync(probeFile, 'utf8')}/${what}`)).json();
}

/** The stall is the whole extension host's, which the editor's own extensions share. */
async function reportBlock(name: string, work: () => Promise<unknown>) {
  await probe('block');
  await work();
  const { wall, cpu } = await probe('block');
  report(`Longest block, ${name} (ms)`, wall, 50, cpu);
}

const rank = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

/** Resolves with the time of the first frame that has `words` in the transcript. */
async function watchFor(words: string) {
  const watch = await editor.sidebar.locator('body').evaluateHandle((body, wanted) => {
    const time = new Promise<number>((resolve) => {
      const observer = new MutationObserver(() => {
        if (!body.querySelector('.transcript')?.textContent?.includes(wanted)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(Date.now()));
      });
      observer.observe(body, { subtree: true, childList: true, characterData: true });
    });
    return { time };
  }, words);
  return () => watch.evaluate(({ time }) => time);
}

test('start', async () => {
  report('.vsix (MB)', statSync(inject('installation').vsix).size / 1e6, 3);
  await editor.command('Developer: Show Running Extensions');
  const row = editor.page.locator('.runtime-extensions-editor .extension', { hasText: 'Bridle' });
  const activation = await row.locator('.activation-time').innerText();
  report('Activation, as the editor reports it (ms)', Number(/\d+/.exec(activation)), 50);
  await editor.command('View: Close All Editors');

  await reportBlock('first opening of the sidebar', () => chat.open());
  await reportBlock('first message', () => chat.send('Hello').then(() => chat.sees('Fine.')));
});

test('streaming', async () => {
  await chat.open();
  const times: number[] = [];
  for (let turn = 0; turn < 15; turn++) {
    const words = `Token${turn}.`;
    const streamed = hold(say(words), { midway: true });
    const shown = await watchFor(words);
    let sent = 0;
    // Meanwhile the view draws the user's message.
    model.push(async () => (await delay(200), (sent = Date.now()), streamed));
    await chat.send('Go on');
    times.push((await shown()) - sent);
    streamed.release();
    await chat.idle();
  }
  report('From the server to the screen, median (ms)', rank(times, 0.5), 50);
});

// Before the large file and the long log, whose garbage would hide growth.
test('2,000 steps', async () => {
  await chat.open();
  await chat.startNew();
  const heaps: Record<number, number> = {};
  let step = 0;
  const ended = new Promise<void>((resolve) => {
    respond = async ({ toolNames, body }) => {
      model.requests.length = 0;
      if (toolNames.length === 0 || body.tool_choice?.type === 'none') return 'A summary.';
      if (++step === 200 || step === 2000) heaps[step] = (await probe('heap')) / 1e6;
      if (step < 2000) return call('Read', { file_path: 'short.txt', limit: 10 + step });
      return (resolve(), 'All read.');
    };
  });
  await chat.send('Read on');
  await ended;
  await chat.sees('All read.');
  report('Heap of the extension host at step 200 (MB)', heaps[200]);
  report('Heap at step 2,000 (MB)', heaps[2000], heaps[200] * 1.1);
});

test('a diff of 50,000 lines', async () => {
  await chat.open();
  await chat.startNew();
  const file_path = 'long.txt';
  const edit = { file_path, old_string: 'mark 7;', new_string: 'mark seven;', replace_all: true };
  model.push(call('Read', { file_path, limit: 10 }), call('Edit', edit), 'Marked.');
  await reportBlock('proposing 200 hunks in 50,000 lines', async () => {
    await chat.send('Spell it out');
    await chat.button('Accept').waitFor();
    await editor.diff.locator('.line-insert').first().waitFor();
  });
  await reportBlock('accepting them', async () => {
    await chat.answer('Accept');
    await chat.sees('Marked.');
    await chat.idle();
  });
});

test('5,000 messages', async () => {
  const start = { id: 'long', root: project.root, origin: 'editor' } as const;
  const log = await Log.open(conversationFolder(workspaceOf([project.root]), start.id), start);
  const spending = { model: 'scripted', usage: NO_USAGE, costUsd: 0, durationMs: 1 };
  for (let turn = 1; turn <= 2500; turn++) {
    const answer = `See \`src/a.js:3\`, which **adds**:\n\n\`\`\`js\nconst sum = a + b;\n\`\`\`\n\nAnswer ${turn}.`;
    log.append({ type: 'input', source: 'user', text: `Question ${turn}` });
    const content = [text(answer)];
    log.append({ type: 'reply', id: `r${turn}`, content, stopReason: 'end_turn', ...spending });
    log.append({ type: 'stop', reason: 'done' });
  }
  await log.close();

  await chat.open();
  await reportBlock('listing and opening 5,000 messages', async () => {
    await chat.send('/history');
    const entry = editor.sidebar.getByText('Question 1', { exact: true });
    await entry.waitFor();
    const shown = await watchFor('Answer 2500.');
    const clicked = await entry.evaluate((element: HTMLElement) => (element.click(), Date.now()));
    report('Opening 5,000 messages (ms)', (await shown()) - clicked, 300);
  });

  const frames = await chat.transcript.evaluate(async (scroller) => {
    const times: number[] = [];
    while (times.push(await new Promise(requestAnimationFrame)) < 300) scroller.scrollTop -= 40;
    return times.slice(1).map((time, index) => time - times[index]);
  });
  report('Frame while scrolling them, 95th percentile (ms)', rank(frames, 0.95), 34);
  report('Elements drawn for them', await chat.transcript.locator('*').count());
});
