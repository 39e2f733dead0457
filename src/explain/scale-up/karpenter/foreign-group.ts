// A pod that is pinned to one of the platform's own groups, which Karpenter never scales.

import { labelValue } from '../../../api/selectors.ts';
import { labelChoicesOf } from '../../../groups/karpenter/labels.ts';
import type { Expression } from '../../../groups/karpenter/value-set.ts';
import { poolNameOf } from '../../../groups/node-pools.ts';
import type { ClusterModel } from '../../../scheduler/model.ts';
import { capitalized, listed } from '../../../text/words.ts';
import type { Blocked } from '../../node-set.ts';
import type { Label } from '../../requirements.ts';
import { platformPoolPhrase } from '../../useless-nodes/node-traits.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import { knownPools } from './pools.ts';

/** "node group web", if the label names a group that is not Karpenter's. A NodePool with that label would only pass for it. */
export function foreignGroupOf([key, value]: Label, model: ClusterModel): string | undefined {
  const phrase = platformPoolPhrase(key, value);
  const pools = knownPools(model);
  if (!phrase || pools.length === 0) return undefined;
  const owners = model.tally(`owners of ${key}`, ({ node }) => [
    `${labelValue(node.labels, key)} ${!!poolNameOf(node)}`,
  ]);
  const [isKarpenters, hasNodes] = [owners.has(`${value} true`), owners.has(`${value} false`)];
  const isDeclared = pools.some(({ labels }) => labels.get(key)?.isOpen || labels.get(key)?.listed.includes(value));
  // A key with no prefix may be the user's own.
  return !isKarpenters && !isDeclared && (hasNodes || key.includes('/')) ? phrase : undefined;
}

function lacksOnlyRoom({ blockers }: Blocked): boolean {
  return blockers.every((one) =>
    one.code === 'InsufficientResource' ? one.requested <= one.allocatable : one.code === 'TooManyPods',
  );
}

/** Its fix is the new node of fixes/new-node.ts, so that a misspelt name is corrected first. */
export function pinnedToForeignGroup({ pod, fit, context: { model } }: Situation): ScaleUp | undefined {
  const isPin = ({ key, operator, values = [] }: Expression): boolean =>
    operator === 'In' && values.every((value) => foreignGroupOf([key, value], model));
  const pins = labelChoicesOf(pod.unscheduled.spec).map((choice) => choice.find(isPin));
  if (!pins.every((pin) => pin !== undefined)) return undefined;
  const labels = pins.flatMap(({ key, values = [] }) => values.map((value): Label => [key, value]));
  const groups = [...new Set(labels.flatMap((label) => foreignGroupOf(label, model) ?? []))];
  if (groups.length === 0) return undefined;
  const members = fit.nodes.whereNode((node) => labels.some(([key, value]) => labelValue(node.labels, key) === value));
  const [is, it] = groups.length > 1 ? ['are', 'them'] : ['is', 'it'];
  return scaleUp(
    'NotScaled',
    members.size > 0 && members.every(lacksOnlyRoom)
      ? `${capitalized(listed(groups))}, which the pod asks for, ${is} full, and Karpenter does not scale ${it}.`
      : `The pod asks for ${listed(groups, 3, 'or')}, which Karpenter does not scale.`,
  );
}
