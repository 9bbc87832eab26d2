import { tmpdir } from 'node:os';

export class Sandbox {
  readonly tempFolder = tmpdir();
}
