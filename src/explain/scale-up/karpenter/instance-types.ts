// What to do when a pool has no instance type for the pod. Which type would do is for the catalogue to say, so none is tried.

import { ZONE } from '../../../api/places.ts';
import { type Amounts, GIBIBYTE } from '../../../api/quantity.ts';
import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import { labelSetsOf } from '../../../groups/karpenter/labels.ts';
import type { Reason } from '../../../messages/message.ts';
import { listed } from '../../../text/words.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { amountPhrase, amountsPhrase } from '../../wording/phrases.ts';
import { mending, supplying } from '../advice.ts';
import type { Situation } from '../scale-up.ts';
import { ACCELERATOR } from './accelerators.ts';
import { demandsOf } from './demands.ts';
import { groupNamed } from './pools.ts';
import type { Verdict } from './verdict.ts';

const DISK = 'ephemeral-storage';
const TYPE_KEY = /\/(instance|sku)-/;
/** Types that would hold the pod are on offer, or those that are allowed are, so no zone or capacity type would help. */
const ONLY_TOO_SMALL = /enough resources and the required offering met|had the required resources/;
/** What AWS gives a node unless its NodeClass says otherwise. */
const USUAL_DISK = 20 * GIBIBYTE;
/** Beyond the machines of any cloud, so the request is more likely a slip. */
const TOO_LARGE = { cpu: 1000 * 1000, memory: 2 ** 45 };

function poolPhrase(pool: string | undefined): string {
  return pool === undefined ? 'a NodePool' : `NodePool ${pool}`;
}

/** `verdict` is given if the pool can be seen. */
export function allowLarger({ pod, context }: Situation, pool: string | undefined, verdict?: Verdict): Fix | undefined {
  const { pods: _, ...need }: Amounts = verdict?.need ?? pod.footprint.requests;
  if ((need.cpu ?? 0) > TOO_LARGE.cpu || (need.memory ?? 0) > TOO_LARGE.memory) return undefined;
  const nodes = pool === undefined ? [] : groupNamed(pool, context).nodes;
  const mostOf = (resource: string): number =>
    nodes.reduce((most, one) => Math.max(most, one.allocatable[resource] ?? 0), 0);
  const disk = need[DISK] ?? 0;
  if (disk > (mostOf(DISK) || USUAL_DISK))
    return supplying(
      'widen-pool',
      `in the NodeClass of ${poolPhrase(pool)}, give nodes a disk with room for ${amountPhrase(DISK, disk, Math.ceil)}, which replaces its nodes`,
    );
  const unseen = Object.keys(need).filter((resource) => resource.includes('/') && need[resource] && !mostOf(resource));
  const room = `${amountsPhrase(need, Math.ceil) || 'room'} for the pod${verdict ? ' and' : ', beside'} the DaemonSets`;
  const isNamed = verdict?.sets.get(NODE_POOL_LABEL) !== verdict?.labels.get(NODE_POOL_LABEL);
  // In a pool that all pods may use, they would keep the costly machines alive.
  if (unseen.some((resource) => ACCELERATOR.test(resource)) && !verdict?.group.pool.taints.length && !isNamed)
    return supplying(
      'add-pool',
      `${verdict ? 'add a NodePool that is kept for such pods, and allow it' : 'in a NodePool that is kept for such pods, allow'} an instance type with ${room}`,
      'the pod tolerates its taints',
    );
  const narrowing = [...(verdict?.sets.keys() ?? [])].filter((key) => TYPE_KEY.test(key));
  const isByPoolAlone =
    narrowing.length > 0 && narrowing.every((key) => verdict?.sets.get(key) === verdict?.labels.get(key));
  if (verdict && !isByPoolAlone) return undefined;
  const text = `widen ${listed(narrowing) || 'the requirements'} in ${poolPhrase(pool)}, to allow an instance type with ${room}`;
  const unknown = unseen.filter((resource) => !ACCELERATOR.test(resource));
  return supplying(
    'widen-pool',
    text,
    ...(unknown.length > 0 ? [`Karpenter knows which types offer ${listed(unknown)}`] : []),
  );
}

/** For a reason of Karpenter's that is about instance types. */
export function mendInstanceTypes(
  situation: Situation,
  reason: Reason,
  pool: string | undefined,
  verdict?: Verdict,
): Fix | undefined {
  if (reason.code === 'InsufficientResource') return allowLarger(situation, pool, verdict);
  const larger = ONLY_TOO_SMALL.test(reason.clause) && allowLarger(situation, pool, verdict);
  if (larger) return larger;
  const subject = poolPhrase(pool);
  if (reason.detail === 'MinValues')
    return mending('mend-pool', `allow more instance types in ${subject}, or lower its minValues`);
  if (!reason.clause.includes('no instance type'))
    return mending(
      'mend-pool',
      `mend the requirements of ${subject}: some type must meet them all, in a zone of its NodeClass's subnets`,
    );
  const [demand] = demandsOf(situation.pod, situation.context.model);
  const zones = demand && labelSetsOf([...demand.own, ...demand.ofVolumes]).get(ZONE);
  const where = zones && !zones.isOpen && listed(zones.listed, 3, 'or');
  return where && reason.clause.includes('offering')
    ? supplying(
        'widen-pool',
        `see that the NodeClass of ${subject} has a subnet in zone ${where}, and that the pool allows a type that the cloud offers there`,
      )
    : supplying(
        'widen-pool',
        `allow more instance types or zones in ${subject}`,
        "some type meets the pod's own selectors and requests",
      );
}
