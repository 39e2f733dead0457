// What may also keep the pod off a node, and could not be judged.

import { GROUP_KINDS, isWorkloadKind, type Kind } from '../../resources/kinds.ts';
import type { Unchecked } from '../../scheduler/cycle-state.ts';
import { capitalized, listed } from '../../text/words.ts';
import type { Facts } from '../context.ts';

const GAP_COSTS: Partial<Record<Kind, string>> = {
  Node: 'a node that is not seen may be the one that matters',
  Pod: 'free room is an upper bound, and a fix may fall short',
  Namespace: 'affinity to pods of other namespaces is unchecked',
  PersistentVolumeClaim: 'a claim that is not seen is unchecked',
  PersistentVolume: 'where its volumes can be used is unchecked',
  StorageClass: 'whether its claims can get volumes is unchecked',
  CSIDriver: 'storage capacity is unchecked',
  CSINode: 'limits on attached volumes are unchecked',
  DeviceClass: 'which devices its claims may have is unchecked',
  ResourceSlice: 'which devices there are is unchecked',
  ResourceClaim: 'a device that seems free may be taken',
  ResourceClaimTemplate: 'a template that is not seen is unchecked',
  VolumeAttachment: 'volumes that are still detaching are not counted',
};

export function describeUnchecked(unchecked: Unchecked): string {
  switch (unchecked.what) {
    case 'kind':
      return `${capitalized(unchecked.gap.detail)}, so ${GAP_COSTS[unchecked.kind] ?? 'what depends on them is unchecked'}.`;
    case 'devices':
      return `Whether devices can be allocated for the resource claims ${listed(unchecked.claims)}${unchecked.why ? `: ${unchecked.why}` : ''}.`;
    case 'storage-capacity':
      return `Whether ${unchecked.driver} has the capacity to make a volume for claim ${unchecked.claim}: ${unchecked.gap.detail}.`;
    case 'storage-of-new-nodes':
      return `Whether a new node would have storage for claim ${unchecked.claim}: ${unchecked.driver} publishes that only once the node runs.`;
    case 'profile':
      return `The nodes were checked as the default scheduler would; ${unchecked.schedulerName} may have other rules.`;
  }
}

/** What a live cluster has of its node groups, and withholds. A dump's own notes say what it lacks. */
function unreadOfGroups({ context: { view, background }, scaleUp }: Facts): string[] {
  const kinds = [...GROUP_KINDS, ...(scaleUp ? (['DaemonSet'] as const) : [])];
  const refused = kinds.map((kind) => view.gap(kind)).filter((gap) => gap?.type === 'unreadable');
  const machines = background === view ? undefined : background.gap('Machine');
  const details = [...refused, machines].flatMap((gap) => gap?.detail ?? []);
  return details.length > 0 ? [`${capitalized(listed(details, 9))}, so what new nodes could do may be unchecked.`] : [];
}

/** The gaps of `toldGaps` are left out, for a report whose notes already tell of them. */
export function uncheckedOf(facts: Facts, toldGaps: readonly Kind[] = []): string[] {
  const { fit, pod, lineage, context, finding } = facts;
  const isTold = (one: Unchecked): boolean => one.what === 'kind' && toldGaps.includes(one.kind);
  const bears = ({ what }: Unchecked): boolean => what !== 'storage-of-new-nodes' || facts.scaleUp !== undefined;
  // The background is the whole namespace's, and only some of it is about this pod.
  const owners = [...new Set([pod.owner?.kind ?? '', lineage.workload?.kind ?? ''])].filter(isWorkloadKind);
  const runtimeClass = pod.unscheduled.spec.runtimeClassName ? (['RuntimeClass'] as const) : [];
  const refused = ([...owners, 'LimitRange', ...runtimeClass, 'Event'] as const).flatMap((kind) => {
    const gap = context.background.gap(kind);
    return gap?.type === 'unreadable' ? [gap.detail] : [];
  });
  const cannotCompare = finding.type === 'no-match' && pod.owner !== undefined && !lineage.madeFrom;
  return [
    ...fit.unchecked.filter((one) => bears(one) && !isTold(one)).map(describeUnchecked),
    ...(refused.length > 0 ? [`${capitalized(listed(refused, 9))}.`] : []),
    ...unreadOfGroups(facts),
    ...(cannotCompare
      ? ['Whether a webhook added the requirement: the template that made the pod is not to be had.']
      : []),
  ];
}
