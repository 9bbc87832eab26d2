import { readFile } from 'node:fs/promises';
import { ifMissing } from './errors';

/** The text of a UTF-8 file without its BOM, or `undefined` if there is no such file. */
export async function readText(file: string): Promise<string | undefined> {
  const bytes = await readFile(file).catch(ifMissing);
  return bytes && new TextDecoder().decode(bytes);
}
