import type { Model } from '../core/model';
import { resolveModelId } from './catalog';
import type { Connection } from './connection';
import { MessagesModel } from './messages-model';

export { DEFAULT_MODEL, resolveModelId } from './catalog';
export { ANTHROPIC_URL, connectionFromEnv, normalizeBaseUrl, type Connection } from './connection';
export { listModels, type ListedModel } from './listing';

/** Takes an id or an alias. Nothing is loaded or sent before the first request. */
export function createModel(connection: Connection, modelId: string): Model {
  return new MessagesModel(connection, resolveModelId(modelId));
}
