import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';

const PACKAGE = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;
const RULE = `\n\n${'='.repeat(80)}\n\n`;

/** An esbuild plugin that notes each package with code in a bundle, and writes their licences. */
export function thirdPartyNotices(root) {
  const folders = new Set();
  const note = ({ metafile }) => {
    for (const { inputs } of Object.values(metafile?.outputs ?? {})) {
      for (const [file, { bytesInOutput }] of Object.entries(inputs)) {
        const [folder] = PACKAGE.exec(file) ?? [];
        if (folder && bytesInOutput > 0) folders.add(path.resolve(root, folder));
      }
    }
  };
  return {
    plugin: {
      name: 'notices',
      setup(build) {
        build.initialOptions.metafile = true;
        build.onEnd(note);
      },
    },
    async write(file) {
      const notices = new Set(await Promise.all([...folders].map(noticeOf)));
      const heading = 'Bridle includes the following software, under these terms.';
      await writeFile(file, `${[heading, ...[...notices].sort()].join(RULE)}\n`);
    },
  };
}

async function noticeOf(folder) {
  const read = (name) => readFile(path.join(folder, name), 'utf8');
  const { name, version, license, author } = JSON.parse(await read('package.json'));
  const files = (await readdir(folder)).filter((file) => LEGAL_FILE.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} is bundled, but names no licence.`);
  const texts = await Promise.all(files.map(read));
  if (files.length === 0)
    texts.push(`It ships no licence file. The standard ${license} terms apply.`);
  const title = [`${name} ${version}`, license, author?.name ?? author].filter(Boolean).join(', ');
  return [title, ...texts.map((text) => text.trim())].join('\n\n');
}
