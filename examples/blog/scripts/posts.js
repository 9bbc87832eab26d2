import { readdirSync, readFileSync } from 'node:fs';

export function readPosts() {
  return readdirSync('posts').map((name) => {
    const text = readFileSync(`posts/${name}`, 'utf8').replaceAll('\r\n', '\n');
    const [head = '', fields = ''] = /^---\n([^]*?)\n---\n/.exec(text) ?? [];
    const pairs = [...fields.matchAll(/^(\w+): *(.*)/gm)].map(([, key, value]) => [key, value]);
    const slug = name.replace(/\.mdx$/, '');
    return {
      ...Object.fromEntries(pairs),
      slug,
      file: `posts/${name}`,
      body: text.slice(head.length),
    };
  });
}
