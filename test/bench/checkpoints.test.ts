import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { call, hold, say } from '../support/fake-model';
import { fakeModel, openChat } from '../support/harness';
import type { Project } from '../support/project';
import { median, repository } from './support';

const RUNS = 5;
const STEPS = 7;

/** With a new BRIDLE_HOME, and a model that answers at once, so that nothing is overlapped. */
async function firstCheckpoint(project: Project, run: number) {
  process.env.BRIDLE_HOME = `${project.env.BRIDLE_HOME}-${run}`;
  const chat = await openChat(project, await fakeModel());
  const start = performance.now();
  const time = await chat.changes.attribute(async () => performance.now() - start);
  await chat.close();
  return time;
}

/** From the end of each reply to the next request. The model is silent, then writes its call. */
async function steps(project: Project, silentMs: number, writingMs: number) {
  const kinds = {
    Bash: (n: number) => call('Bash', { command: `echo ${n} >> p0/d0/f0.txt` }),
    Write: (n: number) =>
      call('Write', { file_path: `new-${silentMs}-${n}.txt`, content: 'new\n' }),
  };
  const model = await fakeModel();
  const chat = await openChat(project, model, { mode: 'bypassPermissions' });
  const times: Record<string, number> = {};
  for (const [name, make] of Object.entries(kinds)) {
    const replies = Array.from({ length: STEPS }, (_, n) => hold(make(n), { midway: true }));
    const asked: number[] = [];
    for (const reply of [...replies, say('Done.')]) {
      model.push(async () => (asked.push(performance.now()), await delay(silentMs), reply));
    }
    const running = chat.send('Go');
    const ended: number[] = [];
    for (const reply of replies) {
      await reply.reached;
      await delay(writingMs);
      ended.push(performance.now());
      reply.release();
    }
    await running;
    const taken = ended.map((time, place) => asked[place + 1] - time);
    times[`${name}, replies in ${silentMs + writingMs} ms`] = Math.round(median(taken));
  }
  expect(chat.results().filter((result) => result.isError)).toEqual([]);
  await chat.close();
  return times;
}

test('checkpoints and steps, in a small repository and in one of 50,000 files', async () => {
  const table: Record<number, Record<string, number>> = {};
  for (const count of [50, 50_000]) {
    const project = repository(count);
    const first: number[] = [];
    for (let run = 0; run < RUNS; run++) first.push(await firstCheckpoint(project, run));
    table[count] = {
      'First checkpoint': Math.round(median(first)),
      ...(await steps(project, 0, 0)),
      ...(await steps(project, 1500, 500)),
    };
  }
  console.table(table);
  expect(table[50_000]['First checkpoint']).toBeLessThan(1000);
}, 600_000);
