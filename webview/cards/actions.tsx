import type { VNode } from 'preact';
import type { CardAction } from '../../src/protocol';
import { act } from '../host';
import { IconButton } from '../ui/icon';
import { Button } from '../ui/toolkit';

interface ActionsProps {
  actions?: CardAction[];
}

export function Buttons({ actions = [] }: ActionsProps): VNode | null {
  if (actions.length === 0) return null;
  return (
    <div class="buttons">
      {actions.map((action, index) => (
        <Button
          key={index}
          label={action.label}
          primary={action.primary}
          onClick={() => act(action)}
        />
      ))}
    </div>
  );
}

/** Actions that share a line with something else: an icon where there is one, else a link. */
export function InlineActions({ actions = [] }: ActionsProps): VNode {
  return (
    <>
      {actions.map((action, index) =>
        action.icon ? (
          <IconButton
            key={index}
            icon={action.icon}
            label={action.label}
            onClick={() => act(action)}
          />
        ) : (
          <button key={index} class="link inline-action" onClick={() => act(action)}>
            {action.label}
          </button>
        ),
      )}
    </>
  );
}
