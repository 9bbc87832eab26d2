import type { VNode } from 'preact';
import { plainOutput } from '../format';
import { useStore } from '../store';
import { useFollow } from '../ui/follow';

export function Output({ text, live = false }: { text: string; live?: boolean }): VNode {
  const { ref } = useFollow<HTMLPreElement>(live);
  return (
    <pre ref={ref} class={live ? 'output live' : 'output'} tabIndex={0}>
      <code>{plainOutput(text)}</code>
    </pre>
  );
}

/** What the running call or card `id` has printed lately. */
export function LiveOutput({ id }: { id: string }): VNode | null {
  const text = useStore(({ live }) => live.get(`output:${id}`));
  return text?.trim() ? <Output text={text} live /> : null;
}
