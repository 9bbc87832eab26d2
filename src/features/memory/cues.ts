const LONGEST_MESSAGE = 4000;

/** Code, logs and quotations: somebody else's words. */
const PASTED = /^[ \t]*(```|~~~)[^]*?(?:^[ \t]*\1|(?![^]))|^[ \t]*>.*/gm;

const LASTING = [
  /^(?:please |also |and |but )*(?:remember(?! when)|keep in mind|always|never(?! ?mind)|(?:don't|do not) ever)\b/,
  /\b(?:remember (?:that|this)|from now on|going forward|in (?:the )?future|for future)\b/,
  /\b(?:i|we) (?:(?:much |generally |usually )?prefer|always|never|(?:have )?(?:decided|agreed))\b/,
  /\b(?:we've (?:decided|agreed)|(?:you should|you must|please) (?:always|never))\b/,
  /\b(?:our|my) (?:convention|preference|rule|policy|standard)s? (?:is|are)\b/,
];
const PASSING = /\b(?:for now|this time|this once|for today|for this (?:task|run|turn))\b|\?$/;

/**
 * The user's own words, if some sentence sounds meant to last. This keeps ordinary messages from
 * costing a model call; whether there is anything to keep is for the model to say.
 */
export function wordsWorthKeeping(message: string): string | undefined {
  const own = message.replace(PASTED, '').trim().slice(0, LONGEST_MESSAGE);
  const sentences = own
    .toLowerCase()
    .replaceAll('’', "'")
    .split(/(?<=[.!?:;])\s+|\n/)
    .map((sentence) => sentence.replace(/^[\s*-]+/, '').trim());
  const soundsLasting = (sentence: string): boolean =>
    LASTING.some((cue) => cue.test(sentence)) && !PASSING.test(sentence);
  return sentences.some(soundsLasting) ? own : undefined;
}
