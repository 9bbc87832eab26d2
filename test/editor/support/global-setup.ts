import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { TestProject } from 'vitest/node';
import { installTestEditor } from '../../../scripts/setup/test-editor.js';
import { build, pack } from '../../../scripts/setup/vsix.js';
import { installExtensions, type Installation } from './launch';

declare module 'vitest' {
  interface ProvidedContext {
    installation: Installation;
  }
}

/** Packs the .vsix and installs it, once for all editor tests. */
export default async function setUp(project: TestProject) {
  const folder = mkdtempSync(path.join(tmpdir(), 'bridle-vsix-'));
  const installation = {
    ...(await installTestEditor()),
    vsix: path.join(folder, 'bridle.vsix'),
    extensions: path.join(folder, 'extensions'),
    compileCache: path.join(folder, 'compiled'),
  };
  build();
  await pack(installation.vsix);
  const profile = { data: path.join(folder, 'data'), extensions: installation.extensions };
  installExtensions(installation, profile, [installation.vsix]);
  project.provide('installation', installation);
  return () => rmSync(folder, { recursive: true, force: true });
}
