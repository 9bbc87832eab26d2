import { defineConfig } from 'vitest/config';

const MINUTES = 60_000;

export default defineConfig({
  test: {
    include: ['test/live/*.test.ts'],
    reporters: 'verbose',
    testTimeout: 15 * MINUTES,
    hookTimeout: 5 * MINUTES,
  },
});
