import type { FileEdit } from '../../core/host';
import type { Place } from '../../core/languages';
import type { ToolResult } from '../../core/tool';
import type { Inquiry } from './inquiry';
import { locate, ownName } from './locate';
import type { LspInput } from './schema';

const MAX_OUTLINE = 300;

/** `file_path` is absolute and real. */
type Operation = (inquiry: Inquiry, input: LspInput) => Promise<Finding>;

export interface Finding extends ToolResult {
  /** To be written. `text` then follows the report of the write. */
  edits?: FileEdit[];
}

export const operations: Record<LspInput['operation'], Operation> = {
  async definition(inquiry, input) {
    const place = await find(inquiry, input);
    const found = await inquiry.steady(() => inquiry.languages.definitions(place));
    return listing(inquiry, found, 'definition', inquiry.doubts());
  },

  async references(inquiry, input) {
    const place = await find(inquiry, input);
    const found = await inquiry.steady(() => inquiry.languages.references(place));
    return listing(inquiry, found, 'reference', inquiry.doubts(found));
  },

  async callers(inquiry, input) {
    const place = await find(inquiry, input);
    // A file that only imports the name has no call, and has not been missed.
    const references = await inquiry.steady(() => inquiry.languages.references(place));
    const found = await inquiry.languages.calls(place, 'incoming');
    return listing(inquiry, found, 'call', inquiry.doubts(references));
  },

  async callees(inquiry, input) {
    const place = await find(inquiry, input);
    await inquiry.steady(() => inquiry.languages.definitions(place));
    const found = await inquiry.languages.calls(place, 'outgoing');
    return listing(inquiry, found, 'callee', inquiry.doubts());
  },

  async hover(inquiry, input) {
    const place = await find(inquiry, input);
    const definitions = await inquiry.steady(() => inquiry.languages.definitions(place));
    // The type of a constant is its value.
    if (!definitions.every(inquiry.mayShow)) return hidden('It is defined in');
    const text =
      (await inquiry.languages.hover(place)) || 'The language server knows nothing of it.';
    return { text: [text, ...inquiry.doubts()].join('\n'), summary: 'hover' };
  },

  async symbols(inquiry, { file_path, symbol }) {
    const { languages } = inquiry;
    await inquiry.load(file_path, symbol && ownName(symbol));
    if (symbol) {
      const found = await inquiry.steady(() => languages.findSymbols(ownName(symbol)));
      const exact = found.filter(({ name }) => name.replace(/\(.*/, '') === ownName(symbol));
      const doubts = inquiry.doubts(exact.length > 0 ? undefined : found);
      return listing(inquiry, exact.length > 0 ? exact : found, 'symbol', doubts);
    }
    const outline = await languages.outline(file_path);
    const rows = outline
      .slice(0, MAX_OUTLINE)
      .map(
        ({ name, kind, line, parents }) => `${'  '.repeat(parents.length)}${line}: ${kind} ${name}`,
      );
    if (outline.length > MAX_OUTLINE) rows.push(`… and ${outline.length - MAX_OUTLINE} more`);
    if (outline.length === 0) rows.push('No symbols found.', ...inquiry.doubts());
    return { text: rows.join('\n'), summary: count(outline.length, 'symbol') };
  },

  async rename(inquiry, input) {
    const { languages } = inquiry;
    if (!input.new_name) throw new Error('A rename needs "new_name".');
    const place = await declarationOf(inquiry, input, await find(inquiry, input));
    await inquiry.steady(() => languages.references(place));
    const edits = await languages.rename(place, input.new_name);
    if (edits.length === 0) throw new Error('The language server cannot rename this. Use Edit.');
    return change(inquiry, edits, `renamed to ${input.new_name}`, inquiry.doubts(edits));
  },

  async actions(inquiry, input) {
    const [place, length] = await selection(inquiry, input);
    const actions = await inquiry.languages.codeActions(place, length, inquiry.signal);
    const chosen = actions.find(({ title }) => title === input.apply);
    if (chosen) return change(inquiry, await chosen.edits(), chosen.title, []);
    const titles = [...new Set(actions.map(({ title }) => `- ${title}`))];
    const lead = input.apply ? `There is no action "${input.apply}" here. ` : '';
    const text =
      titles.length > 0
        ? [`${lead}To run one, call again with its title as "apply":`, ...titles]
        : [`${lead}The language server offers no edit here.`, ...inquiry.doubts()];
    const summary = count(titles.length, 'action');
    return { text: text.join('\n'), summary, isError: Boolean(input.apply) };
  },
};

async function find(inquiry: Inquiry, input: LspInput): Promise<Place> {
  const { operation, file_path: path, symbol, line } = input;
  if (!symbol) throw new Error(`The operation "${operation}" needs "symbol".`);
  await inquiry.load(path, ownName(symbol));
  return locate(inquiry.languages, { path, symbol, line });
}

/** A rename at a use would only give the import an alias. */
async function declarationOf(inquiry: Inquiry, input: LspInput, use: Place): Promise<Place> {
  const [definition] = await inquiry.languages.definitions(use);
  if (!definition || !inquiry.isInWorkspace(definition.path)) return use;
  const line = (await inquiry.languages.lines(definition.path))[definition.line - 1];
  return line?.startsWith(ownName(input.symbol ?? ''), definition.column - 1) ? definition : use;
}

/** The symbol, or else the whole line. */
async function selection(inquiry: Inquiry, input: LspInput): Promise<[Place, length: number]> {
  const { file_path: path, symbol, line = 1 } = input;
  if (symbol) return [await find(inquiry, input), ownName(symbol).length];
  await inquiry.load(path);
  const lines = await inquiry.languages.lines(path);
  const text = lines[line - 1];
  if (text === undefined)
    throw new Error(`There is no line ${line}: the file has ${lines.length}.`);
  return [{ path, line, column: text.length - text.trimStart().length + 1 }, text.trim().length];
}

async function listing(
  inquiry: Inquiry,
  found: Place[],
  noun: string,
  doubts: string[],
): Promise<Finding> {
  const shown = found.filter(inquiry.mayShow);
  const rows = shown.length > 0 ? await inquiry.list(shown) : [`No ${noun}s found.`];
  if (shown.length < found.length) rows.push('Files that the policy hides are left out.');
  return { text: [...rows, ...doubts].join('\n'), summary: count(shown.length, noun) };
}

function change(inquiry: Inquiry, edits: FileEdit[], summary: string, doubts: string[]): Finding {
  if (!edits.every(inquiry.mayShow)) return hidden('Nothing was changed: the edit reaches');
  return { edits, summary, text: doubts.join('\n') };
}

function hidden(lead: string): Finding {
  return { text: `${lead} a file that the policy hides.`, isError: true, denied: true };
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
