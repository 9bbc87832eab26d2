import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PromptView, ProposalView, QuestionView } from '../../src/protocol';
import { revealHidden } from '../format';
import { post } from '../host';
import { Markdown } from '../markdown/markdown';
import { Icon } from '../ui/icon';
import { Button, TextField } from '../ui/toolkit';
import { Row } from './row';

const OPEN_FILES = 5;

/** Never takes focus, so that no key meant for the draft can answer it. */
export function PromptCard({ prompt }: { prompt: PromptView }): VNode {
  return (
    <div class="card prompt" role="group" aria-label={prompt.title}>
      <div class="line">
        <div class="line-main">
          <Icon name={prompt.kind === 'question' ? 'shield' : 'diff'} />
          <span class="words">
            <span class="title">{prompt.title}</span>{' '}
            {prompt.asker && <span class="detail">asked by {prompt.asker}</span>}
          </span>
        </div>
      </div>
      {prompt.kind === 'question' ? <Question {...prompt} /> : <Proposal {...prompt} />}
    </div>
  );
}

function Question({ id, subject, reason, markdown, choices }: QuestionView): VNode {
  const refusal = choices.find((choice) => choice.refuses);
  const refuse = (why?: string): void =>
    refusal && post({ type: 'answer', id, choice: refusal.id, reason: why });
  const [why, reasonField] = useReason(refusal?.label ?? '', refuse);
  return (
    <>
      <div class="card-body">
        {subject && <pre class="output exact">{revealHidden(subject)}</pre>}
        {markdown && <Markdown text={markdown} />}
        {reason && <p class="detail">{reason}</p>}
        {choices.map(
          ({ id: key, label, detail }) =>
            detail && (
              <p key={key} class="detail">
                {label}: {detail}
              </p>
            ),
        )}
        {refusal && reasonField}
      </div>
      <div class="buttons">
        {choices.map((choice, index) => (
          <Button
            key={choice.id}
            label={choice.label}
            primary={index === 0 && !choice.refuses}
            onClick={() =>
              choice.refuses ? refuse(why) : post({ type: 'answer', id, choice: choice.id })
            }
          />
        ))}
      </div>
    </>
  );
}

function Proposal({ id, reason, files }: ProposalView): VNode {
  const settle = (accept: boolean, why?: string): void =>
    post({ type: 'settle', id, accept, reason: why });
  const [why, reasonField] = useReason('Reject', (text) => settle(false, text));
  return (
    <>
      <div class="card-body">
        <ul class="rows">
          {files.map(({ label, note, diff }, index) => {
            const open = { label: 'Open the diff', action: 'proposal.open', args: [id, diff.path] };
            const row = { label, detail: note, diff, open };
            const key = `proposal:${id}:${diff.path}`;
            return <Row key={key} id={key} row={row} startsOpen={index < OPEN_FILES} />;
          })}
        </ul>
        {reason && <p class="detail">{reason}</p>}
        {reasonField}
      </div>
      <div class="buttons">
        <Button label="Accept" primary onClick={() => settle(true, why)} />
        <Button label="Reject" onClick={() => settle(false, why)} />
      </div>
    </>
  );
}

/** The optional reason for a refusal, and its field, in which Enter refuses. */
function useReason(verb: string, refuse: (why: string) => void): [string | undefined, VNode] {
  const [text, setText] = useState('');
  const why = text.trim() || undefined;
  const field = (
    <div title={`Enter: ${verb}, and tell the model why`}>
      <TextField
        label="Reason, if you decline (optional)"
        value={text}
        onInput={setText}
        onEnter={() => why && refuse(why)}
      />
    </div>
  );
  return [why, field];
}
