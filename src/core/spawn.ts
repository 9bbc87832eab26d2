import type { Agent } from './agent';
import type { Limits } from './budget';
import type { Feature } from './feature';

export interface ChildOptions {
  /** Shown to the user, also on the child's prompts. */
  name: string;
  /** What hooks match it by, such as `Explore`. Its name if left out. */
  type?: string;
  /** Its role, added to the system prompt. */
  prompt: string;
  /** Resumes the child that had this id. */
  id?: string;
  /** The call or card under which its steps are shown. */
  anchor?: string;
  /** Narrows the parent's tools to these names. Those of `features` are always there. */
  tools?: string[];
  disallowedTools?: string[];
  /** Refuses every call that is not read-only. */
  readOnly?: boolean;
  /** An id or alias. The parent's model if left out. */
  model?: string;
  /** Its own limits; the parent's hold as well. */
  limits?: Limits;
  /** A worktree or scratch copy to which it is confined. Its edits there need no review. */
  root?: string;
  /** Nobody is waiting for it, so its prompts are notifications and never modal. */
  background?: boolean;
  features?: (child: Agent) => Feature[];
}

/** Starts the same loop with other tools and another prompt. The caller closes the child. */
export type Spawn = (options: ChildOptions) => Promise<Agent>;
