// Works out each figure from the data, and fails if report.md has another.
import { existsSync, readFileSync } from 'node:fs';
import { KPIS } from './kpis.js';

function totals(file) {
  const sums = new Map();
  for (const row of readFileSync(file, 'utf8').trim().split(/\r?\n/).slice(1)) {
    const [, region, amount] = row.split(',');
    sums.set(region, (sums.get(region) ?? 0) + Number(amount));
  }
  return sums;
}

const lines = existsSync('report.md') ? readFileSync('report.md', 'utf8').split('\n') : [];
const states = (label, value) =>
  lines.some(
    (line) =>
      line.toLowerCase().includes(label.toLowerCase()) &&
      line
        .replaceAll(',', '')
        .match(/\d+(\.\d+)?%?/g)
        ?.includes(String(value)),
  );

const refunds = totals('data/refunds.csv');
const figures = [...totals('data/sales.csv')].map(([region, revenue]) => [
  region,
  revenue - (refunds.get(region) ?? 0),
]);
// The right value isn't printed, so the agent can't copy it from here.
for (const [label, value] of [...figures, ['churn', KPIS.churn]]) {
  if (states(label, value)) continue;
  console.error(`Error: report.md has no line with the right figure for ${label}.`);
  process.exitCode = 1;
}
