/** The smallest sample that at least `percent` of all samples are less than or equal to. */
export function percentile(samples, percent) {
  if (samples.length === 0) throw new RangeError('There are no samples.');
  const sorted = [...samples].sort();
  const rank = Math.ceil((percent / 100) * sorted.length);
  return sorted[Math.max(rank, 1) - 1];
}
