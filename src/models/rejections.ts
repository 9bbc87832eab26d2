import { ModelError } from '../core/model';

/** The prompt is too long. `limit` is the real size of the window, if the server named it. */
export class Overflow extends ModelError {
  constructor(
    message: string,
    readonly limit?: number,
  ) {
    super('overflow', message);
  }
}

/** The server does not take the request as it is. A plainer one may do. */
export class BadRequest extends ModelError {
  constructor(
    message: string,
    readonly complaint: string,
  ) {
    super('fatal', message);
  }
}
