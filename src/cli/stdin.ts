import { fstatSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { progress } from './progress';

/** A shell pipeline may be slow to start. Other callers often leave stdin open and never write. */
const FIRST_BYTE_WAIT_MS = { pipeline: 60_000, other: 2000 };

/** What was piped in, or nothing. It waits to the end once anything has arrived. */
export async function readPipedInput(): Promise<string> {
  const stats = fstatSync(0);
  if (isatty(0) || stats.isCharacterDevice()) return '';
  const waitMs = stats.isFIFO() ? FIRST_BYTE_WAIT_MS.pipeline : FIRST_BYTE_WAIT_MS.other;
  if (await hasInputWithin(waitMs)) return text(process.stdin);
  process.stdin.destroy();
  progress(`No input came on stdin within ${waitMs / 1000} s. Going on without it.`);
  return '';
}

function hasInputWithin(waitMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const hint = setTimeout(progress, 3000, 'Waiting for piped input. Close stdin to skip this.');
    const settle = (arrived: boolean): void => {
      clearTimeout(hint);
      clearTimeout(deadline);
      resolve(arrived);
    };
    const deadline = setTimeout(settle, waitMs, false);
    process.stdin.once('readable', () => settle(true));
  });
}
