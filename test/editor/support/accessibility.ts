import axe from 'axe-core';
import type { FrameLocator } from 'playwright-core';

/** What axe-core finds wrong with a webview, a line for each fault. */
export async function accessibilityFaults(webview: FrameLocator): Promise<string[]> {
  const body = webview.locator('body');
  const frame = await (await body.elementHandle())!.ownerFrame();
  // The page is transparent, and axe cannot see the sidebar behind it.
  await body.evaluate(({ style }) => (style.background = 'var(--vscode-sideBar-background)'));
  if (!(await frame!.evaluate(() => 'axe' in window))) await frame!.evaluate(axe.source);
  const { violations } = await frame!.evaluate(() =>
    (window as unknown as { axe: typeof axe }).axe.run(document, {
      preload: false,
      runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'],
    }),
  );
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
  );
  // The input's arrow keys scroll that list, which axe knows only of a combobox.
  return faults.filter((fault) => !fault.startsWith('scrollable-region-focusable at #suggestions'));
}
