const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto', style: 'narrow' });

export function formatCost(usd: number): string {
  return usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

export function formatTokens(tokens: number): string {
  return compact.format(tokens);
}

export function formatAge(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  const hours = Math.floor(minutes / 60);
  const days = Math.floor(hours / 24);
  if (minutes < 1) return 'now';
  if (hours < 1) return relative.format(-minutes, 'minute');
  if (days < 1) return relative.format(-hours, 'hour');
  return days < 30 ? relative.format(-days, 'day') : new Date(time).toLocaleDateString();
}

// Colours and cursor movements, which a terminal would act on.
// eslint-disable-next-line no-control-regex
const ESCAPES = /\u001b(?:\[[0-?]*[ -/]*[@-~]|\][^\u0007\u001b]*(?:\u0007|\u001b\\))/g;

/** A program's output as a terminal would leave it: a progress bar shows only its last state. */
export function plainOutput(text: string): string {
  const lines = text.replace(ESCAPES, '').trimEnd().split(/\r*\n/);
  return lines.map((line) => line.slice(line.lastIndexOf('\r') + 1)).join('\n');
}

/** Spells out the characters that could make a command look like another. */
export function revealHidden(text: string): string {
  const spell = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}
