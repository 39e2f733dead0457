// Each node group, and whether it can grow.

import { neglectPhrases } from '../../explain/scale-up/cluster-autoscaler/not-scaled.ts';
import { amountPhrase } from '../../explain/wording/phrases.ts';
import type { Neglect } from '../../groups/autoscaler-groups.ts';
import type { GroupFault, NodeGroup } from '../../groups/group.ts';
import type { PoolGroup } from '../../groups/node-pools.ts';
import { counted, truncated } from '../../text/words.ts';
import type { RootCause } from './root-causes.ts';

/** The worst first. A group is `Fixed` if its owner has left it no range to grow in. */
const STATES = ['Failing', 'AtLimit', 'Growing', 'Steady', 'Fixed'] as const;

export interface GroupStatus extends Pick<NodeGroup, 'name' | 'size'> {
  readonly state: (typeof STATES)[number];
  readonly summary: string;
  /** The stuck pods that look to it for a node. */
  readonly waitingPods: number;
}

const LONGEST_QUOTE = 200;

function describeFault({ type, code, message }: GroupFault, { pool }: NodeGroup): string {
  if (type === 'unhealthy') return 'Too many of its nodes are not Ready, so the autoscaler does not grow it.';
  if (type === 'unusable' && !pool) return `It cannot grow: ${neglectPhrases(message)[code as Neglect][0]}.`;
  const words = truncated((message || code).replace(/\.$/, ''), LONGEST_QUOTE);
  return `${type === 'backoff' ? 'It fails to get a node' : 'It cannot grow'}${words && `: "${words}"`}.`;
}

function spentLimit({ limits, used = {} }: NodeGroup & Partial<PoolGroup>): string | undefined {
  const [spent] = Object.entries(limits).filter(([resource, limit]) => limit > 0 && (used[resource] ?? 0) >= limit);
  return spent && `It has reached its limit of ${amountPhrase(...spent)}.`;
}

/** `told` is what the pods that wait for it were told, which rests on more than the group's own state. */
function stateOf(group: NodeGroup, told: { state: string; text: string } | undefined): [GroupStatus['state'], string] {
  const { fault, size } = group;
  const { current, target, min, max } = size;
  if (fault && fault.code !== 'NoRange') return ['Failing', describeFault(fault, group)];
  if (told?.state === 'Failing') return ['Failing', told.text];
  if (fault || (max !== undefined && min === max && !told)) return ['Fixed', 'It is not autoscaled.'];
  const limit =
    max !== undefined && target >= max ? `It is at its maximum of ${counted(max, 'node')}.` : spentLimit(group);
  if (limit) return ['AtLimit', limit];
  if (told?.state === 'AtLimit') return ['AtLimit', told.text];
  if (target > current) return ['Growing', `It is growing from ${current} to ${counted(target, 'node')}.`];
  return ['Steady', `It has ${counted(current, 'node')}${max === undefined ? '' : `, of at most ${max}`}.`];
}

export function groupStatuses(groups: readonly NodeGroup[], causes: readonly RootCause[]): GroupStatus[] {
  const stuck = causes.flatMap(({ workloads }) => workloads);
  return groups
    .map((group): GroupStatus => {
      const waiting = stuck.filter(({ scaleUp }) => scaleUp?.group === group.name);
      const [state, summary] = stateOf(group, waiting[0]?.scaleUp ?? undefined);
      const waitingPods = waiting.reduce((sum, { pods }) => sum + pods, 0);
      return { name: group.name, size: group.size, state, summary, waitingPods };
    })
    .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || b.waitingPods - a.waitingPods);
}
