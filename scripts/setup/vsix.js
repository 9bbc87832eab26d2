import { ROOT, run } from './programs.js';

export function build() {
  run(process.execPath, ['scripts/build.js']);
}

/** Packs the built extension in `folder`. With no `file`, it goes there as NAME-VERSION.vsix. */
export async function pack(file, folder = ROOT) {
  const { createVSIX } = await import('@vscode/vsce');
  await createVSIX({
    cwd: folder,
    packagePath: file,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
    skipLicense: true,
  });
}
