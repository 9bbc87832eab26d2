const WORD = /(?:"[^"]*"|(?<!\w)'[^']*'|\S)+/g;

/** Splits what is typed after a command. Quotes group words; an apostrophe in a word stays. */
export function splitWords(typed: string): string[] {
  return (typed.match(WORD) ?? []).map((word) =>
    word.replace(/"([^"]*)"|(?<!\w)'([^']*)'/g, '$1$2'),
  );
}
