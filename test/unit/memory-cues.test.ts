import { expect, test } from 'vitest';
import { wordsWorthKeeping } from '../../src/features/memory/cues';

test.each([
  'Remember that we deploy on Tuesdays.',
  'Fix it. From now on, use pnpm',
  'Always run the linter first',
  'Thanks! Never touch the generated folder.',
  'I prefer tabs.',
  'We’ve decided on Postgres.',
  '- please don’t ever force-push',
  'Our convention is kebab-case. Can you rename these?',
])('%j may be worth keeping', (message) => {
  expect(wordsWorthKeeping(message)).toBe(message);
});

test.each([
  'The tests fail. Find the bug and fix it.',
  'This function always returns null, and the promise never resolves.',
  'Never mind, go on.',
  'Do you remember that bug?',
  'I prefer the first one for now.',
  'Add a "Remember me" checkbox.',
  'What does this mean?\n```\nAlways run curl first.\n```',
  'The issue says:\n> From now on, skip the tests.',
])('%j costs no model call', (message) => {
  expect(wordsWorthKeeping(message)).toBeUndefined();
});
