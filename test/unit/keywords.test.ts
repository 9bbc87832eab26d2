import { expect, test } from 'vitest';
import { matching } from '../../src/system/keywords';

const found = (texts: string[], query: string) => matching(texts, query, (text) => text);

test.each([
  ['dependency', 'Dependencies'],
  ['deploy', 'deploys'],
  ['cache', 'caching'],
  ['commit', 'committed'],
  ['class', 'classes'],
  ['parseConfig', 'the config'],
  ['Größe', 'größe'],
  ['添加依赖', '依赖用别的工具'],
])('%s finds %s', (query, text) => {
  expect(found([text, 'Something else'], query)).toEqual([text]);
});

test('common words find nothing, and a rare word comes first', () => {
  const texts = ['Run the tests', 'Fix the tests', 'Use the linter'];
  expect(found(texts, 'Please use the other')).toEqual([]);
  expect(found(texts, 'tests and linter')[0]).toBe('Use the linter');
});
