import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/bench/*.test.ts'], fileParallelism: false, hookTimeout: 120_000 },
});
