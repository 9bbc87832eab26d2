import type { Agent } from '../../core/agent';
import type { Prompt } from '../app';

/** Whether the user is watching the agent that asks. Only then may its prompt interrupt them. */
export function isInForeground(prompt: Prompt, conversationInView: string | undefined): boolean {
  return prompt.conversationId === conversationInView && !isInBackground(prompt.agent);
}

export function headline(prompt: Prompt): string {
  const title = prompt.kind === 'question' ? prompt.question.title : 'Review the proposed edit';
  return prompt.agent.child ? `${prompt.agent.child.name}: ${title}` : title;
}

function isInBackground({ child }: Agent): boolean {
  return child !== undefined && (child.background || isInBackground(child.parent));
}
