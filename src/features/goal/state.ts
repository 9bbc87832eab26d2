import * as z from 'zod';
import { defineRecord } from '../../core/records';

const goal = z.object({
  text: z.string(),
  state: z.enum(['open', 'met', 'impossible', 'cleared']),
  /** Why it is met or impossible, or what is still missing. */
  reason: z.string().optional(),
  /** How often the agent was sent back. */
  rounds: z.number(),
  /** The user wrote it, and so approved its commands. */
  fromUser: z.boolean(),
});

export type Goal = z.infer<typeof goal>;

export const goalRecord = defineRecord('goal', goal);

/** What one look at a goal found. `undecided` needs a person, so the agent is not sent back. */
export interface Assessment {
  outcome: 'met' | 'unmet' | 'impossible' | 'undecided';
  reason: string;
}
