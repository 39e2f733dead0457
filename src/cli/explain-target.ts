// What a name on the command line stands for, and what to say when it stands for nothing.

import type { V1Pod } from '@kubernetes/client-node';
import { distance } from 'fastest-levenshtein';
import { qualifiedName } from '../api/identity.ts';
import { type ClusterView, isWhole } from '../cluster/view.ts';
import { branchOf, type Family } from '../explain/workloads/family.ts';
import { hasStatus } from '../kube/api-error.ts';
import { objectPath } from '../live/resources.ts';
import type { WorkloadKind } from '../resources/demand.ts';
import { KINDS, RESOURCES, WORKLOAD_KINDS } from '../resources/kinds.ts';
import { type Pod, projectPod } from '../resources/pod.ts';
import { groupsOf } from '../resources/resource.ts';
import { InputError } from '../text/input-error.ts';
import { listed } from '../text/words.ts';
import type { Source } from './source.ts';

export interface Target {
  readonly kind: 'Pod' | WorkloadKind;
  readonly name: string;
  /** Undefined means all. */
  readonly namespace: string | undefined;
}

const IN_EVERY_CLUSTER = ['default', 'kube-system'];
const SHORT_NAMES: Readonly<Record<Target['kind'], string>> = {
  Pod: 'po',
  Deployment: 'deploy',
  ReplicaSet: 'rs',
  StatefulSet: 'sts',
  DaemonSet: 'ds',
  Job: 'job',
  CronJob: 'cj',
  ReplicationController: 'rc',
};

/** Such as deploy, Deployment, deployments.apps or deployment.v1.apps. */
export function kindSpelt(written: string): Target['kind'] | undefined {
  const [type = '', ...rest] = written.toLowerCase().split('.');
  return (['Pod', ...WORKLOAD_KINDS] as const).find((kind) => {
    const [group] = groupsOf(RESOURCES[kind]);
    const isType = [SHORT_NAMES[kind], kind.toLowerCase(), RESOURCES[kind].plural].includes(type);
    return isType && ['', group, `v1.${group}`].includes(rest.join('.'));
  });
}

/** kubectl also takes TYPE and NAME as two words. */
export function nameIn(words: readonly string[]): string | undefined {
  const [first, ...rest] = words;
  if (first === undefined || rest.length === 0) return first;
  if (rest.length === 1 && kindSpelt(first)) return words.join('/');
  throw new InputError('too many arguments: give one name, or choose several with -l');
}

async function findPod({ view, client }: Source, name: string, namespace: string): Promise<Pod | undefined> {
  const known = view.get('Pod', name, namespace);
  if (known || !client) return known;
  // A live read leaves out finished pods, and a user may be allowed to get a pod but not to list them.
  const object = await client.find<V1Pod>(objectPath('Pod', name, namespace));
  return object?.metadata?.name === name ? projectPod(object) : undefined;
}

function unlessForbidden(error: unknown): undefined {
  if (!hasStatus(error, 403)) throw error;
}

/** Takes NAME, TYPE/NAME as kubectl prints it, or NAMESPACE/NAME as the reports do. A pod in that namespace wins. */
export async function targetOf(source: Source, given: string, scope: string | undefined): Promise<Target> {
  const [, qualifier, name = given] = /^(?:pods?\/)?(?:([^/]+)\/)?([^/]+)$/.exec(given) ?? [];
  const kind = qualifier === undefined || /^pods?\//.test(given) ? undefined : kindSpelt(qualifier);
  if (!kind || !qualifier) return { kind: 'Pod', name, namespace: qualifier ?? scope };
  const mayExist = source.view.gap('Namespace') || source.view.get('Namespace', qualifier) || !source.live;
  const pod = mayExist && (await findPod(source, name, qualifier).catch(unlessForbidden));
  return pod ? { kind: 'Pod', name, namespace: qualifier } : { kind, name, namespace: scope };
}

/** The nearest first. */
function nearest<T>(written: string, all: readonly T[], nameOf: (one: T) => string): T[] {
  const most = written.length < 3 ? 1 : 2;
  const apart = (one: T): number => distance(written.toLowerCase(), nameOf(one));
  const near = all.filter((one) => apart(one) <= most).sort((a, b) => apart(a) - apart(b));
  return near.filter((one) => apart(one) === apart(near[0] as T));
}

function didYouMean(choices: readonly string[]): string {
  return choices.length > 0 ? `; did you mean ${listed([...new Set(choices)], 3, 'or')}?` : '';
}

function namespacesSeenIn(view: ClusterView): Set<string> {
  const names = new Set(Array.from(view.list('Namespace'), ({ name }) => name));
  for (const kind of KINDS) for (const { namespace } of view.list(kind)) if (namespace) names.add(namespace);
  return names;
}

/** Nothing is stuck in a namespace that does not exist, but to say so would mislead. */
export async function requireNamespace({ view, client }: Source, namespace: string, hint = ''): Promise<void> {
  if (IN_EVERY_CLUSTER.includes(namespace)) return;
  if (view.get('Namespace', namespace) || [...view.list('Pod', namespace)].length > 0) return;
  const seen = namespacesSeenIn(view);
  if (seen.has(namespace)) return;
  if (client && view.gap('Namespace')) {
    const found = await client
      .find(objectPath('Namespace', namespace))
      .catch((error: unknown) => unlessForbidden(error) ?? true);
    if (found) return;
  }
  const isKnown = client || (!view.gap('Namespace') && view.count('Namespace') > 0);
  const problem = isKnown
    ? `there is no namespace "${namespace}"`
    : `the dump holds nothing of namespace "${namespace}"`;
  throw new InputError(problem + (didYouMean(nearest(namespace, [...seen], (name) => name)) || hint));
}

export async function podsNamed(source: Source, { name, namespace }: Target): Promise<Pod[]> {
  if (namespace === undefined) return [...source.view.list('Pod')].filter((pod) => pod.name === name);
  const pod = await findPod(source, name, namespace);
  return pod ? [pod] : [];
}

/** A ReplicaSet or a Job that another workload has made is told of by itself. */
export function familiesNamed(families: Iterable<Family>, target: Target): Family[] {
  return [...families].flatMap((family) =>
    family.kind === target.kind && family.name === target.name ? family : (branchOf(family, target) ?? []),
  );
}

/** `families` need not be of the target's namespace. */
export function notFound(
  { kind, name, namespace }: Target,
  families: readonly Family[],
  view: ClusterView,
  workloads: ClusterView,
): InputError {
  const workloadNames = families.flatMap((family) => [family, ...family.children]);
  const all = [...Array.from(view.list('Pod'), (pod) => ({ ...pod, kind: 'Pod' })), ...workloadNames];
  const isHere = (one: { readonly namespace: string }): boolean =>
    namespace === undefined || one.namespace === namespace;
  const here = nearest(name, all.filter(isHere), (one) => one.name);
  const elsewhere = all.filter((one) => one.name === name && one.kind === kind);
  const choices = [...elsewhere, ...here].map((one) =>
    one.kind === 'Pod'
      ? qualifiedName(one)
      : `${one.kind.toLowerCase()}/${one.name}${one.namespace === namespace ? '' : ` -n ${one.namespace}`}`,
  );
  const where = namespace ? `namespace ${namespace}` : 'any namespace';
  const gap = kind === 'Pod' || isWhole(workloads, kind, namespace ?? '') ? undefined : workloads.gap(kind);
  const problem = gap
    ? `no ${kind} "${name}" is to be seen in ${where}: ${gap.detail}`
    : `there is no ${kind === 'Pod' ? 'pod' : kind} "${name}" in ${where}`;
  return new InputError(problem + didYouMean(choices));
}
