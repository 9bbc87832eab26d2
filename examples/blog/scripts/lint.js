// Prints findings as file:line: message, by which Bridle tells new ones from old ones.
import { readPosts } from './posts.js';

const posts = readPosts();
for (const post of posts) {
  const fences = post.body.match(/^```.*/gm) ?? [];
  const prose = post.body.replace(/^```[^]*?^```/gm, '');
  const links = [...prose.matchAll(/\]\(\/([^)#]*)/g)].map(([, slug]) => slug);
  const faults = [
    ...['title', 'description', 'date'].map((key) => !post[key] && `the frontmatter has no ${key}`),
    post.date && !/^\d{4}-\d\d-\d\d$/.test(post.date) && 'the date is not YYYY-MM-DD',
    fences.length % 2 === 1 && 'a code fence is not closed',
    fences.some((fence, index) => index % 2 === 0 && fence === '```') &&
      'a code fence names no language',
    ...links.map(
      (link) => !posts.some(({ slug }) => slug === link) && `the link /${link} leads nowhere`,
    ),
    !prose.includes('<Subscribe />') && 'the call to action <Subscribe /> is missing',
  ].filter(Boolean);
  for (const fault of faults) console.error(`${post.file}:1: ${fault}`);
  if (faults.length > 0) process.exitCode = 1;
}
