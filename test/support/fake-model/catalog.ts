export interface ServedModel {
  window: number;
  maxTokens: number;
  /** The values of `thinking.type` that it takes. */
  thinking: string[];
  forcedTools: boolean;
  effort: boolean;
  /** Shorter prompts are not cached. */
  cacheMinimum: number;
}

const current: ServedModel = {
  window: 1_000_000,
  maxTokens: 128_000,
  thinking: ['adaptive'],
  forcedTools: false,
  effort: true,
  cacheMinimum: 512,
};

/** Written apart from src/models on purpose, so that a mistake there is refused here. */
export const CLAUDE_MODELS: Record<string, ServedModel> = {
  'claude-sonnet-5-6': current,
  'claude-opus-5-6': current,
  'claude-fable-5-2': current,
  'claude-opus-5-5': current,
  'claude-sonnet-5-5': { ...current, thinking: ['adaptive', 'between_tools'] },
  'claude-haiku-5-5': { ...current, thinking: ['adaptive', 'disabled'], forcedTools: true },
  'claude-haiku-4-5': {
    window: 200_000,
    maxTokens: 64_000,
    thinking: ['enabled', 'disabled'],
    forcedTools: true,
    effort: false,
    cacheMinimum: 4096,
  },
};

export const OTHER_MODEL: ServedModel = { ...current, thinking: [], effort: false };
