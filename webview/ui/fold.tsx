import type { ComponentChildren, VNode } from 'preact';
import { Icon } from './icon';

interface FoldLineProps {
  open: boolean;
  /** Left out where there is nothing to unfold. */
  onToggle?: () => void;
  children: ComponentChildren;
  /** Controls at the end of the line. */
  after?: ComponentChildren;
}

/** The one line that stands for something folded. */
export function FoldLine({ open, onToggle, children, after }: FoldLineProps): VNode {
  return (
    <div class="line">
      {onToggle ? (
        <button class="line-main" aria-expanded={open} onClick={onToggle}>
          {children}
          <span class="twistie">
            <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          </span>
        </button>
      ) : (
        <div class="line-main">{children}</div>
      )}
      {after}
    </div>
  );
}
