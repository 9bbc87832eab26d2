import { expect, test } from 'vitest';
import type { Diagnostic } from '../../../src/core/languages';
import { newDiagnostics } from '../../../src/features/diagnostics/compare';

const error = (line: number, lineText: string, rest = {}): Diagnostic => ({
  ...{ path: '/a.ts', line, column: 1, severity: 'error', message: 'Unknown name', lineText },
  ...rest,
});

test('a problem that only moved, or whose line was edited, is not new', () => {
  expect(newDiagnostics([error(1, 'a'), error(2, 'b')], [error(5, 'a'), error(6, 'c')])).toEqual(
    [],
  );
});

test('of two problems with one message, the one on new text is new', () => {
  const added = error(1, 'b');
  expect(newDiagnostics([error(1, 'a')], [added, error(2, 'a')])).toEqual([added]);
});

test('a second copy of a faulty line is new', () => {
  expect(newDiagnostics([error(1, 'a')], [error(1, 'a'), error(2, 'a')])).toHaveLength(1);
});

test.each([{ path: '/b.ts' }, { message: 'Other' }, { severity: 'warning' }])(
  'a mended problem does not excuse one that differs in %o',
  (difference) => {
    const added = error(1, 'a', difference);
    expect(newDiagnostics([error(1, 'a')], [added])).toEqual([added]);
  },
);
