import assert from 'node:assert/strict';
import { test } from 'node:test';
import { percentile } from '../src/percentile.js';
import { report } from '../src/report.js';

test('the median is the middle sample', () => {
  assert.equal(percentile([30, 10, 20], 50), 20);
});

test('an empty list is refused', () => {
  assert.throws(() => percentile([], 50), RangeError);
});

test('the report shows a slow request', () => {
  assert.equal(report([80, 1200, 95, 9, 110]), 'median 95 ms, p95 1200 ms, max 1200 ms');
});
