/** Lines and columns count from 1. */
export interface Diagnostic {
  path: string;
  line: number;
  column: number;
  severity: 'error' | 'warning';
  message: string;
  source?: string;
}

/** The editor's language services. */
export interface Languages {
  diagnostics(paths: string[], signal: AbortSignal): Promise<Diagnostic[]>;
}
