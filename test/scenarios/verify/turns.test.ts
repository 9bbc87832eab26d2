import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { Question } from '../../../src/core/host';
import { call, hold, say } from '../../support/fake-model';
import { allowOnce } from '../../support/harness';
import { createProject } from '../../support/project';
import { filesOf, node } from './kits';
import { manifest, openWith, policy, shell, statesOf, turn, writes } from './support';

// Naming the command saves starting npm, which the tests of each language cover.
const FILES = { ...filesOf(node), ...policy({ test: 'node --test' }) };
const adding = (expression: string) => ({ [node.source]: node.add(expression) });
const [BROKEN, GOOD] = [adding('a - b'), adding('b + a')];
const titles = (cards: { title: string }[]) => cards.map(({ title }) => title);

describe('when the gate runs', () => {
  test('not after a turn that only talked or read, even if the user broke something', async () => {
    const project = createProject(FILES);
    project.write(BROKEN);
    const chat = await turn(project, [shell('git status')]);
    expect(chat.result()).toBeUndefined();
    expect(chat.verdictCards()).toEqual([]);
  });

  test('prose runs only the checks whose glob names it', async () => {
    const checks = [{ name: 'links', files: ['docs/**'], command: 'git --version' }];
    const project = createProject({ ...FILES, ...policy({ checks }) });
    const chat = await turn(project, [writes(project, { 'README.md': 'Hello' })]);
    expect(chat.result()).toMatchObject({ verdict: 'unverified', reason: 'no-checks', checks: [] });

    chat.model.push(writes(project, { 'docs/guide.md': 'Hello' }));
    await chat.send('And a guide');
    expect(chat.result()).toMatchObject({ verdict: 'verified', checks: [{ name: 'links' }] });
  });

  test.for([
    ['an edit', { 'local.js': 'export const extra = 0;' }],
    ['a new file', {}],
  ] as const)('after %s that git ignores, and again after its fix', async ([, ignored]) => {
    const reading = "const { extra = 0 } = await import('../local.js').catch(() => ({}));";
    const source = `${reading}\n${node.add('a + b + extra')}`;
    const project = createProject({
      ...FILES,
      ...ignored,
      '.gitignore': 'local.js',
      [node.source]: source,
    });
    const setting = (extra: string) =>
      writes(project, { 'local.js': `export const extra = ${extra};` });
    const chat = await turn(project, [setting('1'), 'Done.', () => setting('+0')]);
    expect(titles(chat.verdictCards())).toEqual(['Checks failed', 'Verified']);
  });

  test('in a folder that is no repository', async () => {
    const project = createProject(FILES, { git: false });
    const chat = await turn(project, [writes(project, BROKEN)]);
    expect(statesOf(chat.result())).toEqual(['new adds']);
  });

  test('in each root of a workspace, by its own checks', async () => {
    const project = createProject({ 'a.txt': '' });
    const other = createProject(filesOf(node));
    const chat = await turn(
      project,
      [shell(`cp /dev/null ${other.path(node.source).replaceAll('\\', '/')}`)],
      {
        host: { folders: [project.root, other.root] },
      },
    );
    expect(chat.result()).toMatchObject({ verdict: 'failed', checks: [{ name: 'project: test' }] });
  });

  test('a turn that ends at a limit is unverified, and a resume checks it', async () => {
    const project = createProject(FILES);
    const first = await turn(project, [writes(project, BROKEN)], { limits: { maxSteps: 1 } });
    expect(first.result()).toMatchObject({ verdict: 'unverified', reason: 'interrupted' });
    await first.close();

    const resumed = await turn(project, [], { id: first.agent.id });
    expect(resumed.result().verdict).toBe('failed');
  });

  test('changes between turns are checked when a notification wakes the agent', async () => {
    const project = createProject(FILES);
    const chat = await turn(project, [shell('git status')]);
    await chat.changes.attribute(async () => project.write(BROKEN));
    await chat.agent.send({ source: 'background', text: 'The subagent has finished.' });
    expect(chat.result().verdict).toBe('failed');
  });
});

describe('rounds', () => {
  test('a fix after feedback is verified, and the failure is listed as fixed', async () => {
    const project = createProject(FILES);
    const chat = await turn(project, [writes(project, BROKEN), 'Done.', writes(project, GOOD)]);
    expect(chat.result()).toMatchObject({ verdict: 'verified', rounds: 1 });
    expect(statesOf(chat.result())).toEqual(['fixed adds']);
    const log = /Full log: (.*)/.exec(chat.model.requests[2].lastText)![1];
    expect(fs.readFileSync(log, 'utf8')).toContain('-1 !== 5');
  });

  test('they are limited, however often the model tries again', async () => {
    const project = createProject({ ...FILES, ...policy({ test: 'node --test', maxRounds: 2 }) });
    const tries = ['0', '1', '2', '3'].flatMap((sum) => [writes(project, adding(sum)), 'Done.']);
    const chat = await turn(project, tries);
    expect(chat.result()).toMatchObject({ verdict: 'failed', rounds: 2 });
    expect(chat.model.remaining).toBe(2);
  });

  test('a failure stays new in later turns, and saying "fixed" does not lift it', async () => {
    const project = createProject(FILES);
    const chat = await turn(project, [writes(project, BROKEN)]);
    const cards = chat.verdictCards().length;
    await chat.send('Fix it');
    expect(chat.result().verdict).toBe('failed');
    expect(chat.verdictCards()).toHaveLength(cards);

    chat.model.push(writes(project, { 'src/other.js': '' }));
    await chat.send('Something else');
    expect(statesOf(chat.result())).toEqual(['new adds']);
  });

  test("what the user broke is old, and is not the agent's to fix", async () => {
    const project = createProject(FILES);
    const chat = await turn(project, [writes(project, GOOD)]);
    project.write(BROKEN);
    chat.model.push(writes(project, { 'src/other.js': '' }));
    await chat.send('Something else');
    expect(chat.result()).toMatchObject({ verdict: 'verified', rounds: 0 });
    expect(statesOf(chat.result())).toEqual(['old adds']);
  });
});

describe('the user', () => {
  const asked = (questions: Question[]) => questions.map(({ subject }) => subject);

  test('approves the commands once for a workspace, and a refusal runs nothing', async () => {
    const project = createProject(FILES);
    const refusing = await turn(project, [writes(project, BROKEN)], {
      ask: () => ({ choice: 'deny' }),
    });
    expect(refusing.result()).toMatchObject({ reason: 'not-allowed', checks: [{ durationMs: 0 }] });

    const first = await turn(project, [writes(project, GOOD)], { ask: allowOnce });
    const second = await turn(project, [writes(project, adding('a + b'))], { ask: allowOnce });
    expect([asked(first.questions), asked(second.questions)]).toEqual([['node --test'], []]);
    expect(second.result().verdict).toBe('verified');
  });

  test('sees output live and can skip a check, which is never verified', async () => {
    const slow = `node -e "console.log('begun'); setInterval(() => {}, 1000)"`;
    const project = createProject({ ...FILES, ...policy({ lint: slow, test: 'node --test' }) });
    const chat = await openWith(project, [writes(project, GOOD)]);
    let output = '';
    chat.agent.live.on((event) => void (output += event.type === 'output' ? event.text : ''));
    const done = chat.send('Change it');
    await vi.waitFor(() => expect(output).toMatch(/^begun/m), 60_000);
    const [{ action, args }] = chat.verdictCards()[0].rows![0].actions!;
    await chat.agent.act(action, args);
    await done;

    expect(chat.result()).toMatchObject({ verdict: 'unverified', reason: 'skipped' });
    expect(chat.result().checks.map(({ status }) => status)).toEqual(['skipped', 'passed']);
  });

  test('stops a turn, and its changes are marked as not verified', async () => {
    const project = createProject(FILES);
    const held = hold(say('Done.'));
    const chat = await openWith(project, [writes(project, GOOD), held]);
    const done = chat.send('Change it');
    await held.reached;
    chat.agent.stop();
    await done;
    expect(chat.verdictCards()).toMatchObject([
      { title: 'Not verified', actions: [{ label: 'Run checks' }] },
    ]);
  });

  test('rejects half of a change: the card is out of date, and Run again fails', async () => {
    const project = createProject(FILES);
    const split = {
      'src/sum.js': node.add('a + b'),
      [node.source]: "export { add } from './sum.js';\n",
    };
    const chat = await turn(project, [writes(project, split)], { mode: 'acceptEdits' });
    await chat.verify.refresh();
    expect(titles(chat.verdictCards())).toEqual(['Verified']);

    await chat.changes.set.reject({ path: project.path('src/sum.js') });
    await chat.verify.refresh();
    const [card] = chat.verdictCards();
    expect(card).toMatchObject({ title: 'Out of date', actions: [{ label: 'Run again' }] });
    await chat.agent.act(card.actions![0].action);
    await chat.agent.wake();
    expect(titles(chat.verdictCards())).toEqual(['Out of date', 'Checks failed']);
  });

  test('adopts a new test command, and the model is not sent back to the old one', async () => {
    const old = { 'package.json': manifest({ test: 'node legacy.js' }), 'legacy.js': '' };
    const project = createProject({ ...filesOf(node), ...old });
    const chat = await turn(project, [
      [
        ...writes(project, { 'package.json': manifest({ test: 'node --test' }) }),
        shell('rm legacy.js'),
      ],
    ]);
    expect(chat.result()).toMatchObject({ verdict: 'needs-review', rounds: 0 });

    const [adopt] = chat.verdictCards()[0].actions!;
    expect(adopt.label).toBe('Adopt new checks');
    await chat.agent.act(adopt.action, adopt.args);
    await chat.agent.wake();
    expect(chat.result()).toMatchObject({ verdict: 'verified', checks: [{ testsPassed: 1 }] });
  });
});

describe('the policy', () => {
  test('a model that switches the checks off is still held to them', async () => {
    const project = createProject({ ...FILES, 'draft.json': '{"verify":{"test":false}}' });
    const chat = await turn(project, [
      [...writes(project, BROKEN), shell('cp draft.json .bridle/policy.json')],
    ]);
    expect(chat.result()).toMatchObject({ verdict: 'failed' });
    expect(chat.result().tampering[0].message).toContain('"verify" settings');
  });

  test('checks that only an untrusted policy names are refused, not missing', async () => {
    const project = createProject(policy({ test: 'mkdir ran' }));
    const chat = await turn(project, [writes(project, GOOD)], { trusted: false });
    expect(chat.result()).toMatchObject({ verdict: 'unverified', reason: 'not-allowed' });
    expect(project.exists('ran')).toBe(false);

    await chat.close();
    expect((await turn(project, [], { id: chat.agent.id })).result().checks[0].status).toBe(
      'passed',
    );
  });

  test('a deny rule holds for a check, which is then not verified', async () => {
    const project = createProject(FILES);
    const chat = await turn(project, [writes(project, GOOD)], {
      disallowedTools: ['Bash(node:*)'],
    });
    expect(chat.result()).toMatchObject({ verdict: 'unverified', reason: 'not-allowed' });
  });

  test("a check's image is on the card, and the model sees it once", async () => {
    const png = fs.readFileSync(path.join(import.meta.dirname, '../../../media/icon.png'));
    const checks = [{ name: 'page', command: 'cp page.png shot.png', image: 'shot.png' }];
    const project = createProject({
      'page.png': png,
      '.gitignore': 'shot.png',
      ...policy({ checks }),
    });
    const chat = await turn(project, [call('Write', { file_path: 'page.html', content: 'Hi' })]);

    expect(chat.result().verdict).toBe('verified');
    expect(chat.verdictCards().at(-1)?.images).toEqual([
      `data:image/png;base64,${png.toString('base64')}`,
    ]);
    expect(chat.model.requests).toHaveLength(3);
    expect(JSON.stringify(chat.model.requests[2].body)).toContain(png.toString('base64'));
  });

  test('the inventory lists the checks and their files', async () => {
    const project = createProject(filesOf(node));
    const { verify } = await openWith(project, []);
    expect(await verify.feature.inventory?.()).toMatchObject([
      { group: 'Checks', name: 'test', detail: 'npm test', source: project.path('package.json') },
    ]);
  });
});
