import type { CardAction, ViewMessage } from '../src/protocol';

interface Saved {
  draft: string;
}

declare function acquireVsCodeApi(): {
  postMessage(message: ViewMessage): void;
  getState(): Saved | undefined;
  setState(state: Saved): void;
};

const api = acquireVsCodeApi();

export function post(message: ViewMessage): void {
  api.postMessage(message);
}

export function act({ action, args }: Pick<CardAction, 'action' | 'args'>): void {
  post({ type: 'act', action, args });
}

/** The editor keeps the draft across reloads of the view and of the window. */
export function savedDraft(): string {
  return api.getState()?.draft ?? '';
}

export function saveDraft(draft: string): void {
  api.setState({ draft });
}
