import type { ServerResponse } from 'node:http';
import type { HttpError, Reply } from './replies';

export function sendJson(response: ServerResponse, body: unknown, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

export function sendError(response: ServerResponse, error: HttpError): void {
  const { status, type, message, headers, body } = error;
  sendJson(response, body ?? { type: 'error', error: { type, message } }, status, headers);
}

/** Sends `message` as server-sent events, with the faults that `reply` asks for. */
export async function streamMessage(response: ServerResponse, message: any, reply: Reply) {
  const send = (type: string, data: object = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const { content, stop_reason, stop_details, usage, ...head } = message;

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', {
    message: { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
  });
  send('ping');
  for (const [index, block] of content.entries()) {
    const { start, deltas } = split(block, reply.chunkSize);
    send('content_block_start', { index, content_block: start });
    for (const delta of deltas) send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  }
  if (reply.gate?.midway) await reply.gate.wait();

  if (reply.breaks === 'stall') return;
  if (reply.breaks === 'reset') return void response.write('\n', () => response.destroy());
  if (reply.breaks === 'error') {
    send('error', { error: { type: 'overloaded_error', message: 'Overloaded' } });
  }
  if (!reply.breaks) {
    const delta = { stop_reason, stop_details, stop_sequence: null };
    send('message_delta', { delta, usage: { output_tokens: usage.output_tokens } });
    send('message_stop');
  }
  response.end();
}

function split(block: any, chunkSize?: number): { start: object; deltas: object[] } {
  const pieces = (type: string, field: string, whole: string) => {
    const size = chunkSize ?? Math.max(16, Math.ceil(whole.length / 50));
    return Array.from({ length: Math.ceil(whole.length / size) }, (_, at) => ({
      type,
      [field]: whole.slice(at * size, (at + 1) * size),
    }));
  };
  if (block.type === 'text') {
    return { start: { ...block, text: '' }, deltas: pieces('text_delta', 'text', block.text) };
  }
  if (block.type === 'thinking') {
    const signature = { type: 'signature_delta', signature: block.signature };
    const deltas = [...pieces('thinking_delta', 'thinking', block.thinking), signature];
    return { start: { type: 'thinking', thinking: '', signature: '' }, deltas };
  }
  if (/tool_use$/.test(block.type)) {
    const { json = JSON.stringify(block.input), ...start } = block;
    const deltas = pieces('input_json_delta', 'partial_json', json);
    return { start: { ...start, input: {} }, deltas };
  }
  return { start: block, deltas: [] };
}
