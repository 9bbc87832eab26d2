import * as jsonc from 'jsonc-parser';
import type * as z from 'zod';
import { ConfigError } from './errors';
import { readText } from './files';

type KeyPath = (string | number)[];

/** A file that a person wrote, parsed, with the way back from a value to its line. */
export interface ConfigSource {
  file: string;
  value: unknown;
  offsetOf(keys: KeyPath): number | undefined;
  text: string;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** Parses JSON with comments and trailing commas. A file with no value counts as `{}`. */
export function parseJsonc(file: string, text: string): ConfigSource {
  const errors: jsonc.ParseError[] = [];
  const tree = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const cause = jsonc.printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    throw syntaxError(file, text, error.offset, cause.toLowerCase(), 'JSON');
  }
  return {
    file,
    text,
    value: tree ? (jsonc.getNodeValue(tree) as unknown) : {},
    offsetOf: (keys) => tree && jsonc.findNodeAtLocation(tree, keys)?.offset,
  };
}

export async function parseYaml(file: string, text: string): Promise<ConfigSource> {
  const { isNode, parseDocument } = await import('yaml');
  const document = parseDocument(text, { prettyErrors: false });
  const [error] = document.errors;
  if (error) throw syntaxError(file, text, error.pos[0], error.message, 'YAML');
  return {
    file,
    text,
    value: document.toJS() as unknown,
    offsetOf: (keys) => {
      const node = document.getIn(keys, true);
      return isNode(node) ? node.range?.[0] : undefined;
    },
  };
}

/** Checks a parsed file, or its top-level `key`. Each fault is named with its file and line. */
export function validate<Value>(
  source: ConfigSource,
  schema: z.ZodType<Value>,
  key?: string,
): Value {
  const value = key ? (source.value as Record<string, unknown> | null)?.[key] : source.value;
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map((issue) => {
    const keys = [...(key ? [key] : []), ...issue.path] as KeyPath;
    const place = issue.code === 'unrecognized_keys' ? [...keys, ...issue.keys.slice(0, 1)] : keys;
    const subject = keys.length > 0 ? `${keys.join('.')}: ` : '';
    return `${source.file}:${lineOf(source, place)}: ${subject}${issue.message}`;
  });
  throw new ConfigError(`${faults.join('\n')}\nCorrect the file and try again.`);
}

/** The line of the value at `keys`, or of its nearest parent if the value is missing. */
export function lineOf(source: ConfigSource, keys: KeyPath): number {
  const offset = source.offsetOf(keys);
  if (offset !== undefined) return lineAt(source.text, offset);
  return keys.length > 0 ? lineOf(source, keys.slice(0, -1)) : 1;
}

export async function readJsonc<Value>(
  file: string,
  schema: z.ZodType<Value>,
): Promise<Value | undefined> {
  const text = await readText(file);
  return text === undefined ? undefined : validate(parseJsonc(file, text), schema);
}

export async function readYaml<Value>(
  file: string,
  schema: z.ZodType<Value>,
): Promise<Value | undefined> {
  const text = await readText(file);
  return text === undefined ? undefined : validate(await parseYaml(file, text), schema);
}

function syntaxError(
  file: string,
  text: string,
  offset: number,
  cause: string,
  format: string,
): ConfigError {
  const place = `${file}:${lineAt(text, offset)}`;
  return new ConfigError(`${place}: ${cause}. Correct the ${format} there and try again.`);
}
