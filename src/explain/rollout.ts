// Whether a Deployment that is in its own way can get by with the places that it has.

import { memoized } from '../api/memoized.ts';
import type { Node } from '../resources/node.ts';
import type { Pod } from '../resources/pod.ts';
import { counted } from '../text/words.ts';
import type { Facts } from './context.ts';
import { patchCommand } from './fixes/commands.ts';
import type { Patch } from './fixes/json-patch.ts';
import type { Remedy } from './fixes/remedy.ts';
import { hasSameOwner, isSameDeployment, REVISION_LABEL } from './replicas.ts';
import { waitingReplicas } from './waiting.ts';
import { workloadPhrase } from './wording/phrases.ts';

interface Rollout {
  /** Its replicas, or where those are not known, the pods of its largest revision. */
  readonly wanted: number;
  readonly isExact: boolean;
  /** Its pods that have a node. While one more fits nowhere, these are all the places that there are. */
  readonly places: number;
  readonly stopsFirst: boolean;
}

function isOtherRevision(pod: Pod, other: Pod): boolean {
  return pod.labels[REVISION_LABEL] !== other.labels[REVISION_LABEL] && isSameDeployment(pod, other);
}

function measure({ pod, lineage: { workload }, context }: Facts): Rollout {
  const record =
    workload?.kind === 'Deployment' ? context.background.get('Deployment', workload.name, pod.namespace) : undefined;
  const revisions = new Map<string | undefined, number>();
  let places = 0;
  for (const other of context.view.list('Pod', pod.namespace)) {
    if (other.deletionAt !== undefined || !isSameDeployment(pod, other)) continue;
    if (other.phase === 'Succeeded' || other.phase === 'Failed') continue;
    const revision = other.labels[REVISION_LABEL];
    revisions.set(revision, (revisions.get(revision) ?? 0) + 1);
    if (other.nodeName !== undefined) places++;
  }
  return {
    wanted: record?.replicas ?? Math.max(0, ...revisions.values()),
    isExact: record?.replicas !== undefined,
    places,
    stopsFirst: record?.stopsFirst ?? false,
  };
}

/** It looks at every pod of the namespace, so ask only about a pod that a sibling blocks. */
const rolloutOf = memoized(measure, ({ context }) => context);

/** `rival` blocks the pod, and is one of more replicas than there are places. No order of replacing them helps. */
function isOutnumbered(facts: Facts, rival: Pod): boolean {
  if (!isSameDeployment(facts.pod, rival) || rival.deletionAt !== undefined) return false;
  const { wanted, places } = rolloutOf(facts);
  return wanted > places;
}

/** `rival` blocks the pod, and is a replica that is there to stay. */
export function lacksPlace(facts: Facts, rival: Pod): boolean {
  return (hasSameOwner(facts.pod, rival) && rival.deletionAt === undefined) || isOutnumbered(facts, rival);
}

/** How many of the workload's pods have no place, however it is rolled out, if `rival` is one of its own. */
export function surplusOf(facts: Facts, rival: Pod): { readonly pods: number; readonly places?: number } | undefined {
  if (!isSameDeployment(facts.pod, rival))
    return lacksPlace(facts, rival) ? { pods: waitingReplicas(facts.pod, facts.context).length } : undefined;
  const { wanted, places } = rolloutOf(facts);
  return isOutnumbered(facts, rival) ? { pods: wanted - places, places } : undefined;
}

/** What it means that the pod in the way is of the same workload, if it is. */
export function rolloutNote(facts: Facts, rival: Pod): string | false {
  if (isOutnumbered(facts, rival)) {
    const { wanted, places } = rolloutOf(facts);
    return `The workload wants ${counted(wanted, 'pod')}, and has a place for only ${places}.`;
  }
  const isOwn = isOtherRevision(facts.pod, rival);
  return isOwn && 'That pod is of another revision of the same workload, so the rollout is waiting for itself.';
}

/** It fails if the Deployment has been scaled since, when it may have more replicas than places. */
function oneAtATime({ wanted, isExact }: Rollout): Patch {
  return [
    ...(isExact ? [{ op: 'test', path: '/spec/replicas', value: wanted } as const] : []),
    { op: 'test', path: '/spec/strategy/type', value: 'RollingUpdate' },
    { op: 'add', path: '/spec/strategy/rollingUpdate', value: { maxSurge: 0, maxUnavailable: 1 } },
  ];
}

export function replaceOldPod(facts: Facts, node: Node, old: Pod): Remedy | false {
  if (old.nodeName !== node.name || !isOtherRevision(facts.pod, old)) return false;
  const rollout = rolloutOf(facts);
  const { stopsFirst, isExact, places } = rollout;
  if (stopsFirst || isOutnumbered(facts, old)) return false;
  return {
    type: 'replace-old-pod',
    aim: 'mend',
    subject: old.name,
    text: ({ workload }) =>
      workload?.kind === 'Deployment'
        ? `let the rollout stop an old pod before it starts a new one: set maxSurge: 0 and maxUnavailable: 1 on ${workloadPhrase(workload)}`
        : `stop an old pod, such as ${old.name}, before this one starts; in a Deployment, set maxSurge: 0 and maxUnavailable: 1`,
    provisos: isExact ? [] : [`it has no more than ${counted(places, 'replica')}, or else add a node`],
    perishable: true,
    isOwners: true,
    isGradual: true,
    leavers: [old],
    commands: ({ namespace }, { workload, manager }) =>
      workload?.kind === 'Deployment' && !manager ? [patchCommand(workload, namespace, oneAtATime(rollout))] : [],
  };
}
