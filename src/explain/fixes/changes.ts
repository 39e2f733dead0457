// A fix as patches on whole objects.

import type { V1LabelSelector, V1PodSpec } from '@kubernetes/client-node';
import { PREFERRED, REQUIRED } from '../../api/schema/pod-spec.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import { type Patch, type Path, removeAt, under } from './json-patch.ts';
import { applyEdits, type Fix, isAdvice, type Remedy } from './remedy.ts';

export type ObjectPatch =
  | { readonly kind: 'Node'; readonly name: string; readonly patch: Patch }
  /** It means "recreate the pod like this". */
  | { readonly kind: 'Pod'; readonly namespace: string; readonly name: string; readonly patch: Patch };

interface KeyedSelector {
  readonly labelSelector?: V1LabelSelector;
  readonly matchLabelKeys?: readonly string[];
  readonly mismatchLabelKeys?: readonly string[];
}

/** The API server merges label keys into their selector, and refuses a new pod in which that is already done. */
function unmergeLabelKeys(spec: V1PodSpec): Patch {
  const unmerge = ({ labelSelector, matchLabelKeys, mismatchLabelKeys }: KeyedSelector, path: Path): Patch => {
    const keys = [...(matchLabelKeys ?? []), ...(mismatchLabelKeys ?? [])];
    const expressions = labelSelector?.matchExpressions ?? [];
    return [...new Set(keys.map((key) => expressions.findLastIndex((expression) => expression.key === key)))]
      .filter((index) => index >= 0)
      .sort((a, b) => b - a)
      .flatMap((index) => removeAt(spec, [...path, 'labelSelector', 'matchExpressions', index]));
  };
  const inRules = (['podAffinity', 'podAntiAffinity'] as const).flatMap((rule) => {
    const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = spec.affinity?.[rule] ?? {};
    return [
      ...required.flatMap((term, index) => unmerge(term, ['affinity', rule, REQUIRED, index])),
      ...preferred.flatMap(({ podAffinityTerm }, index) =>
        unmerge(podAffinityTerm, ['affinity', rule, PREFERRED, index, 'podAffinityTerm']),
      ),
    ];
  });
  const spreads = spec.topologySpreadConstraints ?? [];
  return [...inRules, ...spreads.flatMap((spread, index) => unmerge(spread, ['topologySpreadConstraints', index]))];
}

/** Admission would put the requirement back on the recreated pod. */
function isUndoneByAdmission({ injector }: Remedy): boolean {
  return injector?.type === 'namespace' || injector?.type === 'runtime-class';
}

/** None, unless patches alone are the whole of the fix. `pod` is any pod of the diagnosed shape. */
export function changesOf({ remedies, node }: Fix, { name, namespace, unscheduled }: UnscheduledPod): ObjectPatch[] {
  if (remedies.some((remedy) => isAdvice(remedy) || isUndoneByAdmission(remedy))) return [];
  const changes: ObjectPatch[] = [];
  const onNode = remedies.flatMap(({ patchNode }) => patchNode?.() ?? []);
  if (node && onNode.length > 0) changes.push({ kind: 'Node', name: node.name, patch: onNode });
  const edited = applyEdits(unscheduled.spec, remedies);
  if (edited?.patch.length) {
    const patch = under('/spec', [...edited.patch, ...unmergeLabelKeys(edited.spec)]);
    changes.push({ kind: 'Pod', namespace, name, patch });
  }
  return changes;
}
