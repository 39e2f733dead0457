// Spread, pod affinity and host ports on a node that does not exist yet.

import { HOSTNAME, ZONE } from '../../../api/places.ts';
import { topologyKeysOf } from '../../../api/scheduling-spec.ts';
import { labelValue } from '../../../api/selectors.ts';
import { canonicalKey, isCatalogueKey, type LabelSets, labelSetsOf } from '../../../groups/karpenter/labels.ts';
import { ANY_VALUE, hasValue, intersection } from '../../../groups/karpenter/value-set.ts';
import type { Node } from '../../../resources/node.ts';
import { NodeInfo } from '../../../scheduler/node-info.ts';
import type { NodeBlocker } from '../../../scheduler/plugins.ts';
import type { Situation } from '../scale-up.ts';
import type { Demand } from './demands.ts';
import { newNode } from './new-node.ts';
import { type KnownPool, knownPools } from './pools.ts';

export type TopologyLack =
  /** The pool does not set a label that a rule goes by. */
  | { readonly type: 'topology-key'; readonly key: string }
  /** It holds on every node that the pool could add. `domains` are all that the pool has. */
  | {
      readonly type: 'neighbours';
      readonly blocker: NodeBlocker;
      readonly key: string;
      readonly domains: readonly string[];
    };

function keyOf(blocker: NodeBlocker): string | undefined {
  if (blocker.code === 'HostPort') return HOSTNAME;
  if (blocker.code === 'TopologySpread') return canonicalKey(blocker.key);
  return 'term' in blocker ? canonicalKey(blocker.term.topologyKey) : undefined;
}

export function topologyLacks({ pod, fit }: Situation, known: KnownPool, sets: LabelSets): TopologyLack[] {
  const keys = [...new Set(topologyKeysOf(pod.unscheduled.spec).map(canonicalKey))];
  const unset = keys.filter((key) => !sets.has(key) && !isCatalogueKey(key, known.group.pool));
  if (unset.length > 0) return unset.map((key) => ({ type: 'topology-key', key }));
  const blockerIn = (key: string, domain: string): NodeBlocker | undefined =>
    fit
      .blockersOn(new NodeInfo(newNode(known, sets, undefined, { [key]: domain }), known.daemons))
      .find((blocker) => keyOf(blocker) === key);
  const anywhere = blockerIn(HOSTNAME, '');
  if (anywhere) return [{ type: 'neighbours', blocker: anywhere, key: HOSTNAME, domains: [] }];
  // Other pods' anti-affinity may close a zone too.
  return [...new Set([...keys, ZONE])].flatMap((key): TopologyLack[] => {
    const { listed: domains, isOpen } = sets.get(key) ?? ANY_VALUE;
    const blockers = isOpen ? [] : domains.map((domain) => blockerIn(key, domain));
    return blockers[0] && blockers.every(Boolean) ? [{ type: 'neighbours', blocker: blockers[0], key, domains }] : [];
  });
}

/** Karpenter spreads over every domain that a pool could make, so an empty one that no node is in counts too. */
export function isSurelySpread({ fit, context }: Situation, { own }: Demand, node: Node): boolean {
  return fit.spreads().every(({ required, constraint, counts, selectsItself, minimum }) => {
    const key = canonicalKey(constraint.topologyKey);
    const count = (counts.get(labelValue(node.labels, key) ?? '') ?? 0) + Number(selectsItself);
    if (!required || key === HOSTNAME || count <= constraint.maxSkew) return true;
    const wanted = labelSetsOf(own).get(key) ?? ANY_VALUE;
    const hasNoOtherDomain = knownPools(context.model).every(({ labels, group }) => {
      const offered = labels.get(key) ?? (isCatalogueKey(key, group.pool) ? ANY_VALUE : undefined);
      const domains = offered && intersection(offered, wanted);
      return !domains || (!domains.isOpen && domains.listed.every((domain) => counts.has(domain)));
    });
    return (
      hasNoOtherDomain && hasValue(wanted, labelValue(node.labels, key) ?? '') && count - minimum <= constraint.maxSkew
    );
  });
}
