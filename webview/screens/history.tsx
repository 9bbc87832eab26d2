import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { HistoryEntry } from '../../src/protocol';
import { formatAge } from '../format';
import { post } from '../host';
import { useStore } from '../store';
import { IconButton } from '../ui/icon';
import { useLimit } from '../ui/limit';
import { TextField } from '../ui/toolkit';

const FIRST_ENTRIES = 50;
const STATES = { current: 'in view', working: 'working', waiting: 'waiting for you' };

export function History(): VNode {
  const entries = useStore((store) => store.history);
  const [query, setQuery] = useState('');
  const [limit, more] = useLimit(entries?.length ?? 0, FIRST_ENTRIES, 'conversations');
  useLayoutEffect(() => post({ type: 'searchHistory', query }), [query]);
  const close = (): void => post({ type: 'closeHistory' });
  const first = entries?.[0];

  return (
    <div class="history">
      <div class="line">
        <IconButton icon="arrow-left" label="Back to the chat" onClick={close} />
        <TextField
          label="Search conversations"
          value={query}
          takesFocus
          onInput={setQuery}
          onEnter={() => first && post({ type: 'resume', id: first.id })}
          onEscape={close}
        />
      </div>
      <div class="history-list">
        {entries?.length === 0 && (
          <p class="detail">{query ? 'No conversation matches.' : 'No conversations yet.'}</p>
        )}
        <ul aria-label="Conversations">
          {entries?.slice(0, limit).map((entry) => (
            <Entry key={entry.id} {...entry} />
          ))}
        </ul>
        {more}
      </div>
    </div>
  );
}

function Entry({ id, title, updated, excerpt, state }: HistoryEntry): VNode {
  const [newTitle, setNewTitle] = useState<string>();
  const main = useRef<HTMLButtonElement>(null);
  const endRenaming = (): void => {
    setNewTitle(undefined);
    requestAnimationFrame(() => main.current?.focus());
  };
  const rename = (): void => {
    if (newTitle?.trim()) post({ type: 'rename', id, title: newTitle });
    endRenaming();
  };

  if (newTitle !== undefined) {
    return (
      <li class="line entry">
        <TextField
          label="New title"
          value={newTitle}
          takesFocus
          onInput={setNewTitle}
          onEnter={rename}
          onEscape={endRenaming}
        />
      </li>
    );
  }
  const details = [formatAge(updated), state && STATES[state], excerpt];
  return (
    <li class="line entry">
      <button ref={main} class="entry-main" onClick={() => post({ type: 'resume', id })}>
        <span title={title}>{title}</span>{' '}
        <span class="detail">{details.filter(Boolean).join(' · ')}</span>
      </button>
      <span class="on-hover">
        <IconButton icon="edit" label="Rename" onClick={() => setNewTitle(title)} />
        <IconButton
          icon="trash"
          label="Delete"
          onClick={() => post({ type: 'delete', id, title })}
        />
      </span>
    </li>
  );
}
