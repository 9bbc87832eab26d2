import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const GROWTH = 5;

/** How many of `total` entries to draw, and a button for more if some are left. */
export function useLimit(total: number, first: number, noun: string): [number, VNode | null] {
  const [limit, setLimit] = useState(first);
  const more = (
    <button class="link more" onClick={() => setLimit(limit * GROWTH)}>
      Show more {noun} ({total - limit} left)
    </button>
  );
  return [limit, total > limit ? more : null];
}
