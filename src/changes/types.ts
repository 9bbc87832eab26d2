import type { FileEdit } from '../core/host';
import type { ToolContext, ToolResult } from '../core/tool';

/** The one write path: policy, proposal, checkpoint, write, change set. */
export interface Writer {
  /**
   * Writes nothing if a file no longer holds its `before`. The result tells the model what was
   * written, rejected, edited by the user or reformatted, and carries the diffs for the chat.
   */
  apply(edits: FileEdit[], context: ToolContext): Promise<WriteOutcome>;
}

export interface WriteOutcome {
  result: ToolResult;
  /** Each `after` is what the file holds now. */
  written: FileEdit[];
}

/** Names the contents of all workspace folders at one moment. Equal contents give equal ids. */
export type TreeId = string;

export interface TreeChange {
  /** Absolute. */
  path: string;
  status: 'created' | 'edited' | 'deleted';
}

/** The workspace's past, kept in Bridle's own git directory. Ignored and huge files are left out. */
export interface Trees {
  /** The files on disk now. Waits for any scan that is under way. */
  snapshot(): Promise<TreeId>;
  diff(from: TreeId, to: TreeId): Promise<TreeChange[]>;
  read(tree: TreeId, path: string): Promise<Buffer | undefined>;
  /** Writes what `tree` holds of the workspace folder `root` into the empty folder `target`. */
  export(tree: TreeId, root: string, target: string): Promise<void>;
  /** The files on disk now, less what the agent changed since `mark`: the user's edits stay. */
  withoutAgentChanges(mark: ChangeMark): Promise<TreeId>;
  /** A place in the agent's changes that can be stored. 0 is the start of the conversation. */
  mark(): Promise<ChangeMark>;
}

export type ChangeMark = number;
