import type { FileEdit } from './host';

/** `path` is absolute and real. Lines and columns count from 1. */
export interface Place {
  path: string;
  line: number;
  column: number;
}

export interface Diagnostic extends Place {
  severity: 'error' | 'warning';
  message: string;
  source?: string;
  /** The line that it is about, by which it is known again after the line has moved. */
  lineText: string;
}

/** The place is that of the name. */
export interface CodeSymbol extends Place {
  name: string;
  kind: string;
  /** The names of the symbols around it, outermost first. */
  parents: string[];
}

export interface CodeAction {
  title: string;
  edits(): Promise<FileEdit[]>;
}

/** `starting` is a server that has answered, but may not have read the whole project yet. */
export type ServerState = 'ready' | 'starting' | 'absent';

/** The editor's language services. They see unsaved buffers. */
export interface Languages {
  /** Hands the files to their language server, and waits for it. The first file's server counts. */
  load(paths: [string, ...string[]], signal: AbortSignal): Promise<ServerState>;
  /** Current for `paths`. For `related` files it is the best that can be had without a tab. */
  diagnostics(paths: string[], related: string[], signal: AbortSignal): Promise<Diagnostic[]>;
  /** The file's lines as the language server has them. */
  lines(path: string): Promise<string[]>;
  outline(path: string): Promise<CodeSymbol[]>;
  findSymbols(query: string): Promise<CodeSymbol[]>;
  definitions(place: Place): Promise<Place[]>;
  references(place: Place): Promise<Place[]>;
  hover(place: Place): Promise<string>;
  /** Callers with the place of each call, or callees with that of their definition. */
  calls(place: Place, direction: 'incoming' | 'outgoing'): Promise<CodeSymbol[]>;
  /** Like a code action, it only works out the edits: nothing is written. */
  rename(place: Place, newName: string): Promise<FileEdit[]>;
  /** For `length` characters from `place` on. */
  codeActions(place: Place, length: number, signal: AbortSignal): Promise<CodeAction[]>;
}
