import type { VNode } from 'preact';
import type { Status } from '../../src/protocol';

export function Icon({ name }: { name: string }): VNode {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}

const STATUSES: Record<Status, { icon: string; label: string }> = {
  pending: { icon: 'circle-large', label: 'Pending' },
  running: { icon: 'loading', label: 'Running' },
  ok: { icon: 'check', label: 'Done' },
  warning: { icon: 'warning', label: 'Warning' },
  error: { icon: 'error', label: 'Failed' },
  skipped: { icon: 'circle-slash', label: 'Skipped' },
};

/** An icon in the colour of its status, or else the status's own icon. */
export function StatusIcon({ status, icon }: { status?: Status; icon?: string }): VNode | null {
  if (!status) return icon ? <Icon name={icon} /> : null;
  const look = STATUSES[status];
  const name = status === 'running' ? look.icon : (icon ?? look.icon);
  return (
    <span class={`codicon codicon-${name} status-${status}`} role="img" aria-label={look.label} />
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  disabled?: boolean;
  expanded?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, disabled, expanded, onClick }: IconButtonProps): VNode {
  return (
    <button
      class="icon-button"
      title={label}
      aria-label={label}
      aria-expanded={expanded}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
