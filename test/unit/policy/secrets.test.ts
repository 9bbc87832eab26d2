import { expect, test } from 'vitest';
import { secretsIn } from '../../../src/system/secrets';

test.each([
  ['API_KEY=abcd1234', ['abcd1234']],
  ['export db_password="two words here" # note', ['two words here']],
  ["SESSION_SECRET='a#b$c.d*e'\r\n", ['a#b$c.d*e']],
  ['{ "clientSecret": "abcd1234", "name": "frontend" }', ['abcd1234']],
  ['auth:\n  token: abcd1234 # rotated', ['abcd1234']],
  ['aws_secret_access_key = abcd1234', ['abcd1234']],
  ['DATABASE_URL=postgres://app:abcd1234@db/app', ['abcd1234']],
  ['machine example.com login me password abcd1234', ['abcd1234']],
  ['BILLING=sk_test_abcdefghijklmnop', ['sk_test_abcdefghijklmnop']],
  [
    '-----BEGIN PRIVATE KEY-----\nfirstlineofit\nsecondline==\n-----END PRIVATE KEY-----',
    ['firstlineofit', 'secondline=='],
  ],
  ['API_KEY=short', []],
  ['NODE_ENV=production\nAUTHOR=Somebody Else\nKEYBOARD=colemak-dh', []],
  ['AUTH_URL=https://example.com/login\nKEY_FILE=./keys/private', []],
  ['DB_PASSWORD=postgres\nTOKEN=${OTHER_TOKEN}', []],
])('%j holds the secrets %j', (text, secrets) => {
  expect([...secretsIn(text).keys()]).toEqual(secrets);
});

// With a pattern that backtracks, each of these takes minutes.
test.each(['a', 'a-', ' ', '://a:', 'password '])('a large file of %j is searched', (piece) => {
  expect(secretsIn(piece.repeat(250_000 / piece.length)).size).toBe(0);
});
