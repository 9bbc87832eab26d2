const MODEL_CREDENTIALS = /^ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)$/i;
/** Set in the editor's extension host. It would turn any Electron program into Node. */
const EDITOR_SWITCH = 'ELECTRON_RUN_AS_NODE';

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
  const inherited = Object.entries(process.env).filter(
    ([name]) => !MODEL_CREDENTIALS.test(name) && name !== EDITOR_SWITCH,
  );
  return { ...Object.fromEntries(inherited), ...NEVER_WAIT, ...extra };
}
