// What this hook prints goes to the model, which saves it a search.
import { readdirSync, readFileSync } from 'node:fs';

for (const name of readdirSync('data')) {
  const [columns, ...rows] = readFileSync(`data/${name}`, 'utf8').trim().split(/\r?\n/);
  console.log(`data/${name} has ${rows.length} rows of ${columns}`);
}
