import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { parseJsonc, validate } from './config-file';
import { ConfigError } from './errors';
import { readText } from './files';
import { withLock } from './lock';

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;

export function newerVersionError(file: string): ConfigError {
  return new ConfigError(
    `${file} was written by a newer Bridle and was left untouched. Update Bridle to use it.`,
  );
}

/** Replaces a file in one step, readable by the user alone. */
export async function writePrivateFile(file: string, content: string | Buffer): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await mkdir(path.dirname(file), PRIVATE_FOLDER);
  await writeFileAtomic(file, content, { mode: 0o600 });
}

/** A JSON file of Bridle's own, `{ version, data }`, safe to change from several processes. */
export class StateFile<Data> {
  constructor(
    readonly file: string,
    private readonly format: {
      version: number;
      schema: z.ZodType<Data>;
      initial: () => NoInfer<Data>;
    },
  ) {}

  async read(): Promise<Data> {
    const text = await readText(this.file);
    if (text === undefined) return this.format.initial();
    const source = parseJsonc(this.file, text);
    if (validate(source, z.int(), 'version') > this.format.version) {
      throw newerVersionError(this.file);
    }
    return validate(source, this.format.schema, 'data');
  }

  /** Lets `change` alter the data in place under a lock. Nothing is saved if it throws. */
  async update<Result>(change: (data: Data) => Result | Promise<Result>): Promise<Result> {
    await mkdir(path.dirname(this.file), PRIVATE_FOLDER);
    return withLock(this.file, async () => {
      const data = await this.read();
      const result = await change(data);
      const stored = { version: this.format.version, data };
      await writePrivateFile(this.file, `${JSON.stringify(stored, null, 2)}\n`);
      return result;
    });
  }
}
