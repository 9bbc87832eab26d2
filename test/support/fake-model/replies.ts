export interface Reply {
  /** A `tool_use` block gets an id and a `thinking` block a signature, unless it has that key. */
  content?: any[];
  /** `tool_use` if there is a call, else `end_turn`. */
  stopReason?: string;
  stopDetails?: object;
  /** Replaces the counts that the server works out from the request. */
  usage?: Record<string, number>;
  /** An HTTP error in place of a reply. */
  error?: HttpError;
  /** What goes wrong once the content was sent, before the reply is complete. */
  breaks?: 'error' | 'reset' | 'end' | 'stall';
  /** Characters per delta. */
  chunkSize?: number;
  gate?: { midway: boolean; wait(): Promise<void> };
}

export interface HttpError {
  status: number;
  type: string;
  message: string;
  headers?: Record<string, string>;
  /** Sent as it is, in place of the API's error object. */
  body?: string | object;
}

export const say = (text: string): Reply => ({ content: [{ type: 'text', text }] });

export const think = (thinking = ''): Reply => ({ content: [{ type: 'thinking', thinking }] });

export const call = (name: string, input: unknown = {}, id?: string): Reply => ({
  content: [{ type: 'tool_use', name, input, ...(id !== undefined && { id }) }],
});

/** A call whose input is streamed as this very text, which need not be valid JSON. */
export const rawCall = (name: string, json: string): Reply => ({
  content: [{ type: 'tool_use', name, json }],
});

/** Joins parts into one reply: `reply(say('Looking.'), call('Read', …), { stopReason })`. */
export const reply = (...parts: Reply[]): Reply => ({
  ...Object.assign({}, ...parts),
  content: parts.flatMap((part) => part.content ?? []),
});

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export function httpError(status: number, message: string): HttpError {
  return { status, type: ERROR_TYPES[status] ?? 'api_error', message };
}

/** `fail(529, 'Overloaded', { 'retry-after': '0' })` is retried at once. */
export const fail = (status: number, message = 'Failed', headers = {}): Reply => ({
  error: { ...httpError(status, message), headers },
});

export interface HeldReply extends Reply {
  /** Resolves once a request waits at the hold. */
  reached: Promise<void>;
  release(): void;
}

/** Keeps a reply back until `release()`. With `midway`, its content streams first. */
export function hold(held: Reply, { midway = false } = {}): HeldReply {
  let arrive = () => {};
  let release = () => {};
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const released = new Promise<void>((resolve) => (release = resolve));
  const wait = () => {
    arrive();
    return released;
  };
  return { ...held, reached, release, gate: { midway, wait } };
}
