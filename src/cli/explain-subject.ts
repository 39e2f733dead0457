// The pods and workloads that `explain` was asked about.

import type { V1LabelSelector } from '@kubernetes/client-node';
import { groupBy } from '../api/group-by.ts';
import { byName } from '../api/identity.ts';
import { matchesSelector } from '../api/selectors.ts';
import type { ClusterView } from '../cluster/view.ts';
import { isStalledOnNode } from '../explain/starting/index.ts';
import { type Family, familiesIn, labelsOf } from '../explain/workloads/family.ts';
import { type Hindrance, hindrancesOf } from '../explain/workloads/index.ts';
import { bareQueueEntries } from '../explain/workloads/queue-entries.ts';
import type { BackgroundReader } from '../live/background-reader.ts';
import { readBackgrounds } from '../live/read-background.ts';
import { readAroundShortfalls, readFailedPods, readWorkloads } from '../live/read-workloads.ts';
import type { Subject } from '../report/pending.ts';
import { awaitsNode, type Pod } from '../resources/pod.ts';
import { unscheduledIn } from './explain-pods.ts';
import { familiesNamed, notFound, podsNamed, requireNamespace, type Target, targetOf } from './explain-target.ts';
import type { Source } from './source.ts';

export interface Question {
  readonly name: string | undefined;
  readonly selector: V1LabelSelector | undefined;
  /** Undefined means all. */
  readonly namespace: string | undefined;
  /** When all that is stuck is asked for: also the pods that got a node before this time, and do not run. */
  readonly boundBefore?: number;
}

interface Workloads {
  /** Only for a live cluster. */
  readonly reader: BackgroundReader | undefined;
  readonly background: ClusterView;
  readonly families: readonly Family[];
}

type Choice = Pick<Subject, 'pods' | 'families'>;

async function workloadsIn(
  source: Source,
  namespace: string | undefined,
  target: Target | undefined,
): Promise<Workloads> {
  const { client, view, defaultNamespace } = source;
  const reader = client && (await readWorkloads(client, namespace, defaultNamespace));
  if (target && target.kind !== 'Pod' && namespace && reader?.store.gap(target.kind))
    await reader.owners([{ kind: target.kind, name: target.name, uid: '' }], namespace);
  const background = reader?.store ?? view;
  return { reader, background, families: [...familiesIn(view, background, namespace).values()] };
}

const isNotRunning = (pod: Pod): boolean => awaitsNode(pod) || isStalledOnNode(pod);

function owning(families: readonly Family[], pods: readonly Pod[]): Family[] {
  const wanted = new Set(pods);
  return families.filter((family) => family.pods.some((pod) => wanted.has(pod)));
}

async function named(source: Source, target: Target, { families, background }: Workloads): Promise<Choice> {
  const { view } = source;
  const found = target.kind === 'Pod' ? [] : familiesNamed(families, target);
  const pods =
    target.kind === 'Pod' ? await podsNamed(source, target) : found.flatMap((one) => one.pods.filter(isNotRunning));
  if (found.length + pods.length === 0)
    throw notFound(target, [...families, ...familiesIn(view, view, undefined).values()], view, background);
  return { pods, families: target.kind === 'Pod' ? owning(families, pods.filter(awaitsNode)) : found };
}

/** A workload matches by its own labels, its template's, or those of one of its pods. */
function selected(
  { view }: Source,
  selector: V1LabelSelector,
  namespace: string | undefined,
  families: readonly Family[],
): Choice {
  const matching = [...view.list('Pod', namespace)].filter(({ labels }) => matchesSelector(selector, labels));
  const byLabels = families.filter(
    ({ head }) => head && labelsOf(head).some((labels) => matchesSelector(selector, labels)),
  );
  const pods = new Set([...matching, ...byLabels.flatMap((family) => family.pods)]);
  return { pods: [...pods].filter(isNotRunning), families: [...new Set([...byLabels, ...owning(families, matching)])] };
}

async function hindrancesAmong(
  chosen: readonly Family[],
  workloads: Workloads,
  { view, now }: Source,
): Promise<Map<Family, Hindrance>> {
  const { reader, background, families } = workloads;
  // Their neighbours draw on the same quotas. A ReplicaSet or a Job that was named stands in for its owner.
  const isBranchOf = ({ namespace, children }: Family): boolean =>
    children.some((child) => chosen.some(({ head }) => head === child && head.namespace === namespace));
  const isChosen = new Set(chosen);
  const namespaces = new Set(chosen.map(({ namespace }) => namespace));
  const neighbours = families.filter((one) => namespaces.has(one.namespace) && !isChosen.has(one) && !isBranchOf(one));
  const all = [...chosen, ...neighbours];
  if (reader) await readAroundShortfalls(reader, all, view);
  const byNamespace = [...groupBy(all, ({ namespace }) => namespace).values()];
  return new Map(byNamespace.flatMap((some) => [...hindrancesOf(some, { view, background, now })]));
}

function slowStarters({ view }: Source, { namespace, boundBefore }: Question): Pod[] {
  if (boundBefore === undefined) return [];
  return [...view.list('Pod', namespace)].filter((pod) => isStalledOnNode(pod) && (pod.boundAt ?? 0) < boundBefore);
}

export async function subjectOf(source: Source, question: Question): Promise<Subject> {
  const { name, selector, namespace: scope } = question;
  const { view, client, now } = source;
  const target = name === undefined ? undefined : await targetOf(source, name, scope);
  const namespace = target ? target.namespace : scope;
  const waiting = target ? [] : unscheduledIn(source, namespace);
  const hint = namespace === scope ? '' : ', and that is no type of workload such as deployment, statefulset or job';
  // A namesake in another namespace is the better hint.
  const isFound = target?.kind === 'Pod' && (await podsNamed(source, { ...target, namespace: undefined })).length > 0;
  if (namespace !== undefined && !isFound) await requireNamespace(source, namespace, hint);

  const workloads = await workloadsIn(source, namespace, target);
  const { pods, families } = target
    ? await named(source, target, workloads)
    : selector
      ? selected(source, selector, namespace, workloads.families)
      : { pods: [...waiting, ...slowStarters(source, question)], families: workloads.families };
  const { reader, background } = workloads;
  const isOfPod = target?.kind === 'Pod';
  const isOfAll = !target && !selector;
  if (reader && !isOfPod)
    await Promise.all([readFailedPods(reader, families, view), isOfAll && reader.queueEntries(namespace)]);
  const hindrances = isOfPod ? [] : await hindrancesAmong(families, workloads, source);
  const queued = isOfAll ? bareQueueEntries(namespace, { view, background, now }) : [];
  const starting = pods.filter(({ startingSpec }) => startingSpec);
  return {
    namespace,
    askedBy: target ? (target.kind === 'Pod' ? 'pod' : 'workload') : selector && 'selector',
    pods: pods.toSorted(byName),
    families: [...families, ...queued.map(([family]) => family)],
    workloads: background,
    hindrances: new Map([...hindrances, ...queued]),
    backgrounds: client && (await readBackgrounds(client, starting, view)),
  };
}
