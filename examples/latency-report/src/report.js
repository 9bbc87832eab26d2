import { percentile } from './percentile.js';

/** One line about response times, which are given in milliseconds. */
export function report(samples) {
  const [median, p95, max] = [50, 95, 100].map((percent) => percentile(samples, percent));
  return `median ${median} ms, p95 ${p95} ms, max ${max} ms`;
}
