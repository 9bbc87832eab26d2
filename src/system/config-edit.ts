import * as jsonc from 'jsonc-parser';
import { parseJsonc } from './config-file';
import { diskDocuments } from './disk';

type Documents = Pick<typeof diskDocuments, 'read' | 'write'>;

/** Changes a JSON file that a person wrote, or starts one. A file that does not parse is refused. */
export async function changeJsonc(
  file: string,
  change: (text: string) => string,
  documents: Documents = diskDocuments,
): Promise<void> {
  const [, bom = '', text = ''] =
    /^(\uFEFF?)(.*)$/s.exec((await documents.read(file))?.toString() ?? '{}\n') ?? [];
  parseJsonc(file, text);
  await documents.write(file, Buffer.from(bom + change(text)));
}

/** Comments, line ends and the rest stay as they are. The index -1 appends to a list. */
export function withValue(text: string, keys: jsonc.JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length };
  return jsonc.applyEdits(text, jsonc.modify(text, keys, value, { formattingOptions }));
}

/** Takes an item out of a list. Unlike `modify`, this keeps the comments around it. */
export function withoutItem(text: string, keys: jsonc.JSONPath): string {
  const tree = jsonc.parseTree(text);
  const item = tree && jsonc.findNodeAtLocation(tree, keys);
  const siblings = item?.parent?.children;
  if (!item || !siblings) return text;
  const previous = siblings[siblings.indexOf(item) - 1];
  const comma = commaAfter(text, item) ?? (previous && commaAfter(text, previous));
  const cuts = [{ offset: item.offset, length: item.length, content: '\0' }];
  if (comma !== undefined) cuts.push({ offset: comma, length: 1, content: '' });
  return jsonc.applyEdits(text, cuts).replace(/^[ \t]*\0[ \t]*\r?\n| +\0(?=\])|\0 */m, '');
}

function commaAfter(text: string, node: jsonc.Node): number | undefined {
  const scanner = jsonc.createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}
