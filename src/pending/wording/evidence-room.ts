// The sums behind "not enough memory".
import { qualifiedName } from '../../cluster/identity.ts';
import type { Pod } from '../../cluster/pod.ts';
import type { NodeFit } from '../../scheduling/fit.ts';
import { requestedOn } from '../../scheduling/usage.ts';
import { counted, listed } from '../../text/words.ts';
import { formatAmount } from '../amounts.ts';
import type { Diagnosis } from '../diagnose.ts';
import type { Candidates } from '../finding.ts';
import { holdersOf } from '../fixes/resources.ts';
import { type BlockerOf, blockersOf, freeOf } from '../misses.ts';
import type { Voice } from './phrases.ts';
import { isTooBig, poolOf } from './summary-resources.ts';

const NODES_SHOWN = 3;
const HOLDERS_SHOWN = 3;

function sumLine({ node }: NodeFit, blocker: BlockerOf<'InsufficientResource'>, { bounded }: Voice): string {
  const { resource, requested, allocatable, used } = blocker;
  const down = (amount: number): string => formatAmount(resource, amount, Math.floor);
  const up = (amount: number): string => formatAmount(resource, amount, Math.ceil);
  const free = used > allocatable ? 'none' : `${bounded ? 'at most ' : ''}${down(freeOf(blocker))}`;
  return `${node.name}: ${down(allocatable)} allocatable - ${up(used)} requested = ${free} free, ${up(requested + used - allocatable)} short`;
}

function holdersLine({ context, pod }: Diagnosis, { node }: NodeFit, resource: string): string[] {
  const holders = holdersOf(context.view.podsOn(node.name), resource).slice(0, HOLDERS_SHOWN);
  const share = (holder: Pod): string => {
    const name = holder.namespace === pod.namespace ? holder.name : qualifiedName(holder);
    const state = holder.deletionAt === undefined ? '' : ', terminating';
    return `${name} (${formatAmount(resource, holder.footprint.requests[resource] ?? 0)}${state})`;
  };
  return holders.length > 0 ? [`The most on ${node.name} is requested by ${listed(holders.map(share))}.`] : [];
}

function totalLine(
  { context }: Diagnosis,
  pool: readonly NodeFit[],
  { resource, requested }: BlockerOf<'InsufficientResource'>,
  { bounded }: Voice,
): string {
  const frees = pool.map(({ node }) =>
    Math.max((node.allocatable[resource] ?? 0) - (requestedOn(context.view, node.name)[resource] ?? 0), 0),
  );
  const total = frees.reduce((sum, free) => sum + free, 0);
  const together = `${counted(pool.length, 'node')} have ${bounded ? 'at most ' : ''}${formatAmount(resource, total, Math.floor)} free between them`;
  if (frees.some((free) => free >= requested))
    return `Some nodes have enough ${resource} free, but lack something else.`;
  return total >= requested
    ? `The room is fragmented: the ${together}, but a pod needs it on one.`
    : `The nodes are simply full: the ${together}.`;
}

export function roomLines(
  diagnosis: Diagnosis,
  candidates: Candidates,
  blocker: BlockerOf<'InsufficientResource'>,
  voice: Voice,
): string[] {
  const { resource } = blocker;
  const pool = poolOf(candidates);
  if (isTooBig(pool, blocker)) return [];
  const sums = pool.slice(0, NODES_SHOWN).flatMap((miss) =>
    blockersOf(miss, 'InsufficientResource')
      .filter((short) => short.resource === resource)
      .map((short) => sumLine(miss, short, voice)),
  );
  return [
    ...sums,
    ...holdersLine(diagnosis, candidates[0], resource),
    ...(pool.length > 1 ? [totalLine(diagnosis, pool, blocker, voice)] : []),
    'The scheduler adds up requests. What pods really use (kubectl top) does not count.',
  ];
}
