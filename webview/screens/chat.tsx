import type { VNode } from 'preact';
import { CardView } from '../cards/card';
import { Composer } from '../composer/composer';
import { MeterView } from '../composer/toolbar';
import { useStore } from '../store';
import { Transcript } from '../transcript/transcript';

export function Chat(): VNode {
  const epoch = useStore((store) => store.epoch);
  return (
    <>
      <Transcript key={epoch} />
      <Pinned key={`pinned-${epoch}`} />
      <Composer />
      <MeterView />
    </>
  );
}

function Pinned(): VNode | null {
  const pinned = useStore((store) => store.pinned);
  if (pinned.length === 0) return null;
  return (
    <section class="pinned" aria-label="Pinned">
      {pinned.map((card) => (
        <CardView key={card.id} card={card} />
      ))}
    </section>
  );
}
