import type { VNode } from 'preact';
import type { ChildView } from '../../src/protocol';
import { formatCost } from '../format';
import { post } from '../host';
import { useFold, useStore } from '../store';
import { FoldLine } from '../ui/fold';
import { IconButton, StatusIcon } from '../ui/icon';
import { Thread } from './thread';

/** The child agents that work under a call or card. */
export function Children({ anchor }: { anchor: string }): VNode {
  const children = useStore((store) => store.children);
  return (
    <>
      {children
        .filter((child) => child.anchor === anchor)
        .map((child) => (
          <Child key={child.id} {...child} />
        ))}
    </>
  );
}

function Child({ id, name, costUsd, running }: ChildView): VNode {
  const [open, toggle] = useFold(`child:${id}`, false);
  const step = useStore(({ threads }) =>
    threads.get(id)?.findLast((item) => item?.kind === 'call'),
  );
  const stop = running && (
    <IconButton
      icon="stop-circle"
      label={`Stop ${name}`}
      onClick={() => post({ type: 'stop', child: id })}
    />
  );
  return (
    <div class="child" role="group" aria-label={`Steps of ${name}`}>
      <FoldLine open={open} onToggle={toggle} after={stop}>
        <StatusIcon status={running ? 'running' : undefined} icon="hubot" />
        <span class="name">{name}</span>
        <span class="subject">{running && step && `${step.name} ${step.subject ?? ''}`}</span>
        {costUsd > 0 && <span class="detail summary">{formatCost(costUsd)}</span>}
      </FoldLine>
      {open && <Thread id={id} />}
    </div>
  );
}
