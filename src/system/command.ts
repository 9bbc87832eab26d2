/** Shell text, or a program with arguments that no shell reads. */
export type CommandLine = string | [program: string, ...args: string[]];

/** A process about to start. The sandbox rewrites it. */
export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface CommandOptions {
  cwd: string;
  /** Added to the cleaned environment of `childEnvironment`. */
  env?: NodeJS.ProcessEnv;
  /** Written to stdin, which is otherwise closed. */
  input?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Receives all output once it outgrows what is kept in memory. */
  outputFile?: string;
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void;
  confine?: (launch: Launch) => Promise<Launch>;
}

export interface CommandResult {
  ending: 'exited' | 'timeout' | 'stopped';
  /** Not a number if a signal ended the process. */
  exitCode: number | undefined;
  /** Both streams as they arrived; only head and tail if there was too much. */
  output: string;
  /** Set when `output` was cut and the whole is in `outputFile`. */
  savedTo?: string;
  durationMs: number;
}
