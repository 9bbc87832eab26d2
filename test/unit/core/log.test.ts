import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { eventsOf } from '../../../src/core/events';
import { Log, logFile, readLog } from '../../../src/core/log';
import { ConfigError } from '../../../src/system/errors';
import { createProject } from '../../support/project';

const titlesIn = ({ events }: Pick<Log, 'events'>) => eventsOf(events, 'title').map((e) => e.title);

async function logWith(...titles: string[]) {
  const folder = createProject({}, { git: false }).path('conversation');
  const open = () => Log.open(folder, { id: 'c', root: '.', origin: 'cli' });
  const log = await open();
  for (const title of titles) log.append({ type: 'title', title });
  await log.close();
  return { folder, file: logFile(folder), open, log };
}

test('what is read back is what was held in memory', async () => {
  const { folder, log } = await logWith('two\nlines', '\u2028', '\ud83d');
  expect((await readLog(folder)).events).toEqual(log.events);
  expect(titlesIn(log)).toEqual(['two\nlines', '\u2028', '\ufffd']);
});

test('a log cut at any byte of its last line keeps the rest and takes new events', async () => {
  const { folder, file, open } = await logWith('kept', 'é😀');
  const whole = fs.readFileSync(file);
  for (let end = whole.lastIndexOf('\n', -2) + 1; end < whole.length; end++) {
    fs.writeFileSync(file, whole.subarray(0, end));
    const log = await open();
    log.append({ type: 'title', title: 'new' });
    await log.close();
    const last = end === whole.length - 1 ? ['é😀'] : [];
    expect(titlesIn(await readLog(folder))).toEqual(['kept', ...last, 'new']);
  }
});

test('damaged lines are skipped, with one warning however often the log is opened', async () => {
  const { folder, file, open } = await logWith('a', 'b', 'c');
  fs.writeFileSync(file, `${fs.readFileSync(file, 'utf8').replace('"b"', '5')}null\n`);
  for (let times = 0; times < 2; times++) await (await open()).close();
  const contents = await readLog(folder);
  expect(titlesIn(contents)).toEqual(['a', 'c']);
  expect(eventsOf(contents.events, 'notice')).toMatchObject([
    { text: expect.stringContaining('2 damaged') },
  ]);
});

test('a log that an editor saved with a BOM and CRLF is not damaged', async () => {
  const { folder, file, log } = await logWith('a');
  fs.writeFileSync(file, `\ufeff${fs.readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`);
  expect(await readLog(folder)).toMatchObject({ events: log.events, damagedLines: 0 });
});

test('a log of a newer version is left untouched and unlocked', async () => {
  const { folder, file, open } = await logWith();
  const newer = '{"type":"conversation","version":99}\n{"half';
  fs.writeFileSync(file, newer);
  await expect(open()).rejects.toThrow(/newer/);
  expect(fs.readFileSync(file, 'utf8')).toBe(newer);
  expect(fs.readdirSync(folder)).toEqual(['log.jsonl']);
});

test('a second writer is refused while the first is there, but may read', async () => {
  const { folder, open } = await logWith('a');
  const first = await open();
  // It first waits out the lease, in case the holder is dead.
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const hurry = setInterval(() => vi.advanceTimersToNextTimer(), 1);
  const refusal = await open().catch((error) => error);
  clearInterval(hurry);
  vi.useRealTimers();
  expect(refusal).toBeInstanceOf(ConfigError);
  expect(refusal.message).toContain('another window or terminal');
  expect(titlesIn(await readLog(folder))).toEqual(['a']);

  await first.close();
  expect(() => first.append({ type: 'title', title: 'late' })).toThrow(/closed/);
  await (await open()).close();
});

test.skipIf(process.platform === 'win32')('only the user can read a log', async () => {
  const { folder, file } = await logWith();
  expect([folder, file].map((each) => fs.statSync(each).mode & 0o077)).toEqual([0, 0]);
});
