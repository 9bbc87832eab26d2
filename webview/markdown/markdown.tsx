import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { post } from '../host';
import { blocksOf, type Block } from './render';

const COPIED_MS = 1200;

export function Markdown({ text }: { text: string }): VNode {
  const blocks = useMemo(() => blocksOf(text), [text]);
  return (
    <div class="markdown" onClick={onClick}>
      {blocks.map((block, index) => (
        <BlockView key={index} {...block} />
      ))}
    </div>
  );
}

function BlockView({ source, html }: Block): VNode {
  return <div dangerouslySetInnerHTML={{ __html: useMemo(html, [source]) }} />;
}

function onClick(event: MouseEvent): void {
  const control = (event.target as Element).closest<HTMLElement>('[data-path], [data-copy]');
  if (!control) return;
  // The editor follows every link whose click reaches the page.
  event.preventDefault();
  event.stopPropagation();
  const { path, line } = control.dataset;
  if (path !== undefined) return post({ type: 'open', path, line: Number(line) || undefined });

  post({ type: 'copy', text: control.previousElementSibling?.textContent.trimEnd() ?? '' });
  control.classList.replace('codicon-copy', 'codicon-check');
  setTimeout(() => control.classList.replace('codicon-check', 'codicon-copy'), COPIED_MS);
}
