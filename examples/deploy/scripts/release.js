// The steps of a release, one for each call: node scripts/release.js STEP [RELEASE]
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';

const { DEPLOY_URL, DEPLOY_TOKEN } = process.env;
const load = (name) => JSON.parse(readFileSync(`dist/${name}.json`, 'utf8'));
const save = (name, value) => writeFileSync(`dist/${name}.json`, JSON.stringify(value));

async function host(path, body) {
  const response = await fetch(DEPLOY_URL + path, {
    headers: { authorization: `Bearer ${DEPLOY_TOKEN}` },
    ...(body && { method: 'PUT', body: JSON.stringify(body) }),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

function diff(name, before = '', after = '') {
  const only = (sign, text, other) =>
    text.split('\n').flatMap((line) => (other.split('\n').includes(line) ? [] : sign + line));
  return before === after ? [] : [name, ...only('- ', before, after), ...only('+ ', after, before)];
}

/** What goes out is what the plan showed, whatever was built, planned or set since. */
function approvedPlan(id = '') {
  const plan = load('plan');
  if (plan.next.id === id.trim() && plan.target === DEPLOY_URL) return plan;
  throw new Error('The release or the target is not the approved one. Start the workflow anew.');
}

const steps = {
  variables() {
    const missing = ['DEPLOY_URL', 'DEPLOY_TOKEN'].filter((name) => !process.env[name]);
    if (missing.length > 0) throw new Error(`Set ${missing.join(' and ')}.`);
    return 'All variables are set.';
  },
  build() {
    const entries = readdirSync('site').map((name) => [name, readFileSync(`site/${name}`, 'utf8')]);
    const files = Object.fromEntries(entries);
    if (!JSON.parse(files['config.json']).runtime) throw new Error('config.json has no runtime.');
    const id = createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 8);
    mkdirSync('dist', { recursive: true });
    save('release', { id, files });
    return id;
  },
  async plan() {
    const [live, next] = [JSON.parse(await host('/live')), load('release')];
    save('plan', { target: DEPLOY_URL, next, previous: live.id });
    const names = Object.keys({ ...live.files, ...next.files });
    return [
      `Target: ${DEPLOY_URL}`,
      `Rollback: if ${next.id} is not healthy, ${live.id} goes live again.`,
      ...names.flatMap((name) => diff(name, live.files[name], next.files[name])),
    ].join('\n');
  },
  async deploy(id) {
    const { next } = approvedPlan(id);
    await host('/live', next);
    return `${next.id} is live.`;
  },
  health: () => host('/health'),
  async rollback(id) {
    const { previous } = approvedPlan(id);
    await host('/live', { id: previous });
    return `Rolled back to ${previous}.`;
  },
};

try {
  console.log(await steps[process.argv[2]](process.argv[3]));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
