const MODEL_CREDENTIALS = /^ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)$/i;

const NEVER_WAIT = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  EDITOR: 'true',
  VISUAL: 'true',
};

/** The environment of every child process: no model credentials, no pager, editor or prompt. */
export function childEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !MODEL_CREDENTIALS.test(name));
  return { ...Object.fromEntries(inherited), ...NEVER_WAIT, ...extra };
}
