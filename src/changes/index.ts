import type { Agent } from '../core/agent';
import type { Feature } from '../core/feature';
import type { Guard } from '../core/guard';
import type { Changes } from './types';
import { FileWriter } from './writer';

export type { Changes } from './types';

export function createChanges({
  guard,
}: {
  agent: Agent;
  guard: Guard;
}): Pick<Changes, 'writer' | 'feature' | 'childFeature'> {
  const writer = new FileWriter(guard, {
    exclusive: (work) => work(),
    record: () => Promise.resolve(),
  });
  const feature: Feature = {
    name: 'changes',
    afterTool: (result, context) => writer.noticeFormatting(result, context),
  };
  return { writer, feature, childFeature: feature };
}
