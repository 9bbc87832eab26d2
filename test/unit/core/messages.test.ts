import fc from 'fast-check';
import { expect, test } from 'vitest';
import { activeEvents, type LogEvent } from '../../../src/core/events';
import { entriesOf, messagesOf } from '../../../src/core/history';
import { text } from '../../../src/core/messages';
import { messageFaults } from '../../support/fake-model';

const SETTINGS = { seed: 20261225, numRuns: 1000 };

const words = fc.constantFrom('one', 'two', '', ' \n');
const position = fc.nat(30);
const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'x' } };
/** No blank result or stub is ever logged. */
const output = fc.constantFrom('one', 'two');
const content = fc.array(fc.oneof(output.map(text), fc.constant(image)), { maxLength: 2 });
const callId = fc.tuple(position, fc.nat(2)).map(([seq, at]) => `call_${seq}_${at}`);

const replyBlock = fc.oneof(
  words.map(text),
  fc.constant({ type: 'thinking', thinking: '', signature: 's' }),
  fc.constant({ type: 'tool_use', name: 'Note', input: {} }),
);
const growing = fc.oneof(
  fc.record({ type: fc.constant('input'), text: words }),
  fc.record({ type: fc.constant('reply'), content: fc.array(replyBlock, { maxLength: 3 }) }),
  fc.record({ type: fc.constant('result'), back: fc.nat(3), at: fc.nat(2), content }),
);
const changing = fc.oneof(
  fc.record({ type: fc.constant('rewind'), to: position }),
  fc.record(
    {
      type: fc.constant('rewrite'),
      stubs: fc.dictionary(callId, output),
      cut: fc
        .record({ from: position, to: position, text: words })
        .map((cut) => ({ ...cut, to: Math.max(cut.from, cut.to) })),
      dropMedia: fc.boolean(),
    },
    { requiredKeys: ['type'] },
  ),
);

/** Numbers the events and calls. A result answers a call a few events back, or one that never was. */
function stamped(bodies: any[]): LogEvent[] {
  return bodies.map((body, seq) => {
    if (body.type === 'result') {
      return { ...body, seq, callId: `call_${seq - body.back}_${body.at}` };
    }
    const content = body.content?.map((block: any, at: number) =>
      block.type === 'tool_use' ? { ...block, id: `call_${seq}_${at}` } : block,
    );
    return { ...body, seq, content };
  });
}

const messagesFor = (bodies: any[]) =>
  messagesOf(entriesOf(activeEvents(stamped([...bodies, { type: 'input', text: 'Go.' }]))));

test('any log gives messages that the API takes', () => {
  const event = fc.oneof({ arbitrary: growing, weight: 5 }, { arbitrary: changing, weight: 1 });
  const isValid = (bodies: any[]) => {
    expect([...messageFaults({ messages: messagesFor(bodies) })]).toEqual([]);
  };
  fc.assert(fc.property(fc.array(event, { maxLength: 30, size: 'max' }), isValid), SETTINGS);
});

test('without a rewrite or rewind, a later request begins with the earlier one', () => {
  const events = fc.array(growing, { maxLength: 15 });
  const blocksFor = (bodies: any[]) => messagesFor(bodies).flatMap<object>((one) => one.content);
  const onlyGrows = (first: any[], more: any[]) => {
    const earlier = blocksFor(first);
    const answered = [
      { type: 'input', text: 'Go.' },
      { type: 'reply', content: [text('Yes.')] },
    ];
    expect(blocksFor([...first, ...answered, ...more]).slice(0, earlier.length)).toEqual(earlier);
  };
  fc.assert(fc.property(events, events, onlyGrows), SETTINGS);
});
