// Which pods `explain` was asked about, and their diagnoses.

import { byName } from '../api/identity.ts';
import { schedulerPatience } from '../explain/causes/no-scheduler.ts';
import { Diagnoser } from '../explain/diagnose.ts';
import { groupSiblings } from '../explain/shape.ts';
import { readSuppliedBackgrounds } from '../live/read-supply.ts';
import type { Explained } from '../report/pod.ts';
import type { Node } from '../resources/node.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import { modelOf } from '../scheduler/model-cache.ts';
import type { Judgement } from '../taints/judgement.ts';
import { judgeNode } from '../taints/verdict.ts';
import { InputError } from '../text/input-error.ts';
import type { Source } from './source.ts';

/** An undefined namespace means all. */
export function unscheduledIn({ view }: Source, namespace: string | undefined): UnscheduledPod[] {
  const gap = view.gap('Pod');
  const pods = [...view.unscheduledPods()].filter((pod) => namespace === undefined || pod.namespace === namespace);
  const isHidden = gap?.type === 'partial' && gap.denied && namespace && !gap.namespaces.includes(namespace);
  if (gap && (gap.type !== 'partial' || (isHidden && pods.length === 0)))
    throw new InputError(`there is nothing to explain: ${gap.detail}`);
  return pods.sort(byName);
}

/** Each diagnosis is made as it is asked for, since one holds a verdict on every node. */
export async function explainAll(source: Source, pods: readonly UnscheduledPod[]): Promise<Iterable<Explained>> {
  const { view, policy, now, client } = source;
  // A pod that nothing has looked at is stuck once it has waited long enough, and its younger siblings are not.
  const isYoung = ({ unscheduled }: UnscheduledPod): boolean =>
    !unscheduled.refusal && now - (unscheduled.createdAt ?? now) <= schedulerPatience(policy);
  const groups = groupSiblings(pods, isYoung);
  const samples = groups.map(([pod]) => pod);
  const backgrounds = client && (await readSuppliedBackgrounds(client, source, samples));
  const judgements = new Map<Node, Judgement[]>();
  const judge = (node: Node): Judgement[] => {
    const known = judgements.get(node) ?? judgeNode(node, source);
    judgements.set(node, known);
    return known;
  };
  return (function* () {
    if (groups.length === 0) return;
    const diagnoser = new Diagnoser({ view, model: modelOf(view), policy, now, live: client !== undefined, judge });
    for (const group of groups)
      yield { diagnosis: diagnoser.diagnose(group[0], backgrounds?.get(group[0].namespace) ?? view), pods: group };
  })();
}
