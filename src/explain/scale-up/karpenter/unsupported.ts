// The pods that Karpenter refuses before it looks at any pool.

import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import {
  CAPACITY_TYPE,
  CAPACITY_TYPES,
  isRestrictedKey,
  labelChoicesOf,
  labelSetsOf,
} from '../../../groups/karpenter/labels.ts';
import { isEmpty } from '../../../groups/karpenter/value-set.ts';
import type { UnscheduledPod } from '../../../resources/pod.ts';
import { requiredTerms } from '../../../scheduler/plugins/node-affinity.ts';
import { listed } from '../../../text/words.ts';
import { heaviestPreference } from './preferences.ts';
import type { Word } from './word.ts';

/** Completes "Karpenter ignores the pod, because". */
export function whyUnsupported(pod: UnscheduledPod, { refusal }: Word): string | undefined {
  const { spec } = pod.unscheduled;
  const choices = labelChoicesOf(spec);
  // Here the heaviest preference is never shed.
  const pools = labelSetsOf([...(choices[0] ?? []), ...heaviestPreference(pod)]).get(NODE_POOL_LABEL);
  if (pools && isEmpty(pools)) return `its rules on ${NODE_POOL_LABEL} ask for a node that is not Karpenter's`;
  if (requiredTerms(spec).some(({ matchFields }) => matchFields?.length)) return 'its node affinity uses matchFields';
  const restricted = choices.flat().find(({ key }) => isRestrictedKey(key));
  if (restricted) return `it selects nodes by ${restricted.key}, which Karpenter does not allow`;
  const unknown = choices
    .flat()
    .find(
      ({ key, operator, values = [] }) =>
        key === CAPACITY_TYPE && operator === 'In' && !values.some((value) => CAPACITY_TYPES.includes(value)),
    );
  if (unknown)
    return `${CAPACITY_TYPE} can be ${listed(CAPACITY_TYPES, 3, 'or')}, and the pod asks for ${listed(unknown.values ?? [], 3, 'or')}`;
  // A refusal on other grounds shows that this Karpenter does look at such pods.
  return spec.resourceClaims?.length && (refusal?.some(({ code }) => code === 'ResourceClaim') ?? true)
    ? 'it has resource claims, which Karpenter leaves alone unless it is set up for them'
    : undefined;
}
