// Renders the part of MDX that this blog uses. It stands in for your site generator.
import { mkdirSync, writeFileSync } from 'node:fs';
import { readPosts } from './posts.js';

const STYLE = 'body{font:18px/1.5 sans-serif;margin:2em}pre,aside{background:#eef;padding:1em}';
const escape = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function render(block) {
  if (block === '<Subscribe />') return '<aside>Subscribe to get the next post.</aside>';
  if (block.startsWith('```')) return `<pre>${escape(block.replace(/^```.*\n?/gm, ''))}</pre>`;
  if (block.startsWith('## ')) return `<h2>${escape(block.slice(3))}</h2>`;
  return `<p>${escape(block).replace(/\[(.*?)\]\(((?:\/|https:).*?)\)/g, '<a href="$2">$1</a>')}</p>`;
}

mkdirSync('dist', { recursive: true });
for (const { slug, title = '', body } of readPosts()) {
  const blocks = body.match(/^```[^]*?^```|^.+(\n(?!```).+)*/gm) ?? [];
  const head = `<!doctype html><meta charset="utf-8"><style>${STYLE}</style><h1>${escape(title)}</h1>`;
  writeFileSync(`dist/${slug}.html`, head + blocks.map(render).join('\n'));
}
