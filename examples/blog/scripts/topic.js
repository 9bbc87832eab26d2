// Refuses a topic that a post already covers. Takes it as an argument, or as a hook from a Write call.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { readPosts } from './posts.js';

const FILLER = /^(a|an|and|for|how|in|of|the|to|with)$/;
const wordsOf = (text) =>
  text
    .toLowerCase()
    .split(/\W+/)
    .filter((word) => word && !FILLER.test(word));

let topic = process.argv[2];
if (topic === undefined) {
  const file = (await json(process.stdin)).tool_input.file_path;
  if (!file.endsWith('.mdx') || existsSync(file)) process.exit(0);
  topic = path.basename(file, '.mdx');
}

const slugs = readPosts().map(({ slug }) => slug);
const twin = slugs.find((slug) => wordsOf(slug).every((word) => wordsOf(topic).includes(word)));
if (twin) {
  console.error(`Error: posts/${twin}.mdx already covers "${topic}". Update that post instead.`);
  process.exit(2);
}
console.log(slugs.join('\n'));
