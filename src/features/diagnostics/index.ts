import path from 'node:path';
import type { Writer } from '../../changes/types';
import type { Agent } from '../../core/agent';
import type { Feature, Run } from '../../core/feature';
import type { Guard } from '../../core/guard';
import type { Diagnostic, Languages } from '../../core/languages';
import { untilAborted } from '../../system/abort';
import { displayPath, realPath } from '../../system/paths';
import { filesMentioning } from '../../tools/lsp/mentions';
import { newDiagnostics } from './compare';

const WAIT_MS = 10_000;
const MAX_CHECKED = 20;
const MAX_SHOWN = 20;
const MAX_MESSAGE_LENGTH = 500;
/** Files that are imported by the name of their folder. */
const FOLDER_MODULES = ['index', '__init__', 'mod'];
const NO_ANSWER = 'The language server has not answered yet, so this edit is unchecked.';

interface Parts {
  agent: Agent;
  guard: Guard;
  writer: Writer;
}

export interface Diagnostics {
  /** Takes the place of the writer: its results also tell what each edit broke. */
  writer: Writer;
  feature: Feature;
}

export function createDiagnostics({ agent, guard, writer }: Parts): Diagnostics {
  const { languages } = agent.host;
  if (!languages) return { writer, feature: { name: 'diagnostics' } };

  const feature: Feature = {
    name: 'diagnostics',
    // A file is read before it is edited, so its language server can start while the model thinks.
    afterTool(result, { call, ...run }) {
      if (call.tool.name !== 'Read' || result.isError) return;
      for (const action of call.tool.actions?.(call.input, run) ?? []) {
        if (action.kind !== 'read') continue;
        languages.load([realPath(action.path)], run.signal).catch(() => undefined);
      }
    },
  };

  const apply: Writer['apply'] = async (edits, context) => {
    const edited = edits.map((edit) => edit.path).filter((file) => guard.mayShow(file));
    const check = await checkerFor(edited, languages, { ...context, guard });
    const before = await check();
    const { result, written } = await writer.apply(edits, context);
    if (written.length === 0 || context.signal.aborted) return { result, written };
    const after = before && (await check());
    const report = before && after ? describe(newDiagnostics(before, after), agent) : [NO_ANSWER];
    return { result: { ...result, text: [result.text, ...report].join('\n') }, written };
  };

  return { writer: { apply }, feature };
}

/** Checks the edited files and those that name them, as an import does. It never fails an edit. */
async function checkerFor(
  edited: string[],
  languages: Languages,
  run: Run & { guard: Guard },
): Promise<() => Promise<Diagnostic[] | undefined>> {
  const own = edited.slice(0, MAX_CHECKED);
  const searches = own.map((file) => filesMentioning(moduleName(file), file, run).catch(() => []));
  const importers = new Set((await Promise.all(searches)).flat());
  const related = [...importers].filter((file) => !own.includes(file)).slice(0, MAX_CHECKED);
  return () => {
    const signal = AbortSignal.any([run.signal, AbortSignal.timeout(WAIT_MS)]);
    return untilAborted(languages.diagnostics(own, related, signal), signal).catch(() => undefined);
  };
}

function moduleName(file: string): string {
  const { name, dir } = path.parse(file);
  return FOLDER_MODULES.includes(name) ? path.basename(dir) : name;
}

function describe(found: Diagnostic[], { workspace }: Agent): string[] {
  if (found.length === 0) return [];
  const errorsFirst = found.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const rows = errorsFirst.slice(0, MAX_SHOWN).map(({ line, column, severity, ...rest }) => {
    const place = `${displayPath(workspace.root, rest.path)}:${line}:${column}`;
    const source = rest.source ? ` (${rest.source})` : '';
    return `${place} ${severity}: ${rest.message.slice(0, MAX_MESSAGE_LENGTH)}${source}`;
  });
  const more = found.length - MAX_SHOWN;
  return ['New problems after this edit:', ...rows, ...(more > 0 ? [`… and ${more} more`] : [])];
}
