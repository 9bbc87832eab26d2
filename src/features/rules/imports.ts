import path from 'node:path';
import { resolvePath } from '../../system/paths';

const FENCED = /^[ \t]*(`{3,}|~{3,})[^]*?(?:^[ \t]*\1[`~]*[ \t]*$|(?![^]))/gm;
const CODE_SPAN = /(`+)[^`\n].*?\1/g;
const COMMENT = /<!--[^]*?-->/g;
const MENTION = /(?<=^|[\s(])@((?:\\ |[^\s)])+)/g;

/** The paths that `@` names outside code. Some are not files at all, such as `@types/node`. */
export function importsOf(file: string, markdown: string): string[] {
  const prose = markdown.replace(FENCED, '').replace(CODE_SPAN, '').replace(COMMENT, '');
  return [...prose.matchAll(MENTION)]
    .map(([, written = '']) => written.replace(/#.*|[.,;:!?]+$/, '').replaceAll('\\ ', ' '))
    .filter(Boolean)
    .map((written) => resolvePath(path.dirname(file), written));
}
