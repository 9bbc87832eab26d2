import { isUtf8 } from 'node:buffer';

/** A file's text, with the way back to exactly the same bytes. */
export interface EncodedText {
  /** Without the BOM. */
  text: string;
  /** `latin1` stands for any bytes that are not Unicode: each is one character, so none is lost. */
  encoding: 'utf8' | 'utf16le' | 'utf16be' | 'latin1';
  hasBom: boolean;
}

const BOM = '\uFEFF';
const UTF16_BY_BOM: Record<string, EncodedText['encoding']> = { fffe: 'utf16le', feff: 'utf16be' };

/** Gives `undefined` for a binary file. */
export function decodeText(bytes: Buffer): EncodedText | undefined {
  const utf16 = bytes.length % 2 === 0 ? UTF16_BY_BOM[bytes.toString('hex', 0, 2)] : undefined;
  const encoding = utf16 ?? (isUtf8(bytes) ? 'utf8' : 'latin1');
  const text =
    encoding === 'utf16be'
      ? Buffer.from(bytes).swap16().toString('utf16le')
      : bytes.toString(encoding);
  if (text.slice(0, 8000).includes('\0')) return undefined;
  return { text: withoutBom(text), encoding, hasBom: text.startsWith(BOM) };
}

export function encodeText({ text, encoding, hasBom }: EncodedText): Buffer {
  const [foreign] = (encoding === 'latin1' && /[\u0100-\u{10ffff}]/u.exec(text)) || [];
  if (foreign) {
    throw new Error(
      `The file is not in UTF-8 and cannot hold "${foreign}", so nothing was written. Use an escape sequence or ASCII, or ask the user whether to convert the file.`,
    );
  }
  const whole = hasBom ? BOM + withoutBom(text) : text;
  return encoding === 'utf16be'
    ? Buffer.from(whole, 'utf16le').swap16()
    : Buffer.from(whole, encoding);
}

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}
