import { call, type FakeRequest, type Responder, type Step } from './fake-model';

export const tool = (name: string, input: object) => call('Tool', { name, input });
export const write = (file_path: string, content: string) => call('Write', { file_path, content });
export const task = (subject: string, more = {}) => tool('TaskCreate', { subject, ...more });
export const recruit = (...teammates: object[]) => tool('TeamCreate', { teammates });
export const nameOf = (request: FakeRequest) => /Your name is (\w+)\./.exec(request.system)?.[1];

/** Each agent's steps by its name. One that has none left says "Done."; a lead that merges is given. */
export function cast(scripts: Record<string, Step[]>, lead: Responder = mergeResults): Responder {
  return (request) => {
    const name = nameOf(request) ?? 'lead';
    const step = scripts[name]?.shift() ?? (name === 'lead' ? lead : 'Done.');
    return typeof step === 'function' ? step(request) : step;
  };
}

/** A lead that merges each result, and sends a conflict back. */
export function mergeResults(request: FakeRequest) {
  const news = JSON.stringify(request.messages.at(-1));
  const merges = [
    ...[...news.matchAll(/TeamMerge, or send (\w+)|The work of (\w+) is not merged/g)].map(
      ([, name, forgotten]) => ({ name: name ?? forgotten }),
    ),
    ...[...news.matchAll(/sendBack to let (\w+)/g)].map(([, name]) => ({ name, sendBack: true })),
  ];
  return merges.length > 0 ? merges.map((input) => tool('TeamMerge', input)) : 'Waiting.';
}
