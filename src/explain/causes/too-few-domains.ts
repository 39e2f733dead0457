// Ways out for a workload that keeps its pods apart, and has more of them than there are zones or the like.

import { HOSTNAME } from '../../api/places.ts';
import type { Node } from '../../resources/node.ts';
import { newNodeName } from '../../scheduler/placement.ts';
import type { BlockerOf } from '../../scheduler/plugins.ts';
import { counted } from '../../text/words.ts';
import type { Facts } from '../context.ts';
import { type Remedy, wouldFit } from '../fixes/remedy.ts';
import { isBlockedBy } from '../misses.ts';
import type { NodeFit } from '../node-set.ts';
import { surplusOf } from '../rollout.ts';
import { domainPhrase } from '../wording/phrases.ts';

export const OLD_PODS_STEP = "; then delete a running pod, since the old pods' rule keeps the new ones out too";

/** Every label that names the domain changes, since a volume may go by another key than the rule does. */
function elsewhere(node: Node, domain: string): Node {
  const name = newNodeName(0);
  const labels = Object.entries(node.labels).map(([key, value]) => [key, value === domain ? name : value]);
  return { ...node, name, copyOf: node.name, labels: { ...Object.fromEntries(labels), [HOSTNAME]: name } };
}

export function tooFewDomains(
  { term, domain, other }: BlockerOf<'PodAntiAffinity'>,
  { node }: NodeFit,
  facts: Facts,
): Remedy[] {
  const { topologyKey: key } = term;
  const isEverywhere = facts.onNodes?.candidates.every((miss) => isBlockedBy(miss, 'PodAntiAffinity'));
  const surplus = key !== HOSTNAME && isEverywhere && !facts.scaleUp?.isSupplied && surplusOf(facts, other);
  if (!surplus) return [];
  const { pods, places } = surplus;
  const options: (Remedy | false)[] = [
    wouldFit(facts, elsewhere(node, domain), []) && {
      type: 'add-domain',
      aim: 'supply',
      text: `add a node for the pod in another ${domainPhrase(key)}${pods > 1 ? `. The workload needs ${pods} more of those, one for each pod` : ''}`,
    },
    places !== undefined && {
      type: 'fewer-replicas',
      aim: 'change-intent',
      text: `scale the workload down to ${counted(places, 'replica')}`,
      isOwners: true,
    },
    // No patch is given, since by itself it would leave the rollout stuck.
    {
      type: 'soften-affinity',
      aim: 'change-intent',
      text: `turn the required podAntiAffinity over ${key} into a preference${OLD_PODS_STEP}`,
      provisos: ['it can spare that pod for a moment'],
      isOwners: true,
    },
  ];
  return options.filter((option) => option !== false);
}
