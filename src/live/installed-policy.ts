// Finds the policy that the installed controller follows, so that a command's verdict is the controller's.
import type { V1ClusterRoleBinding, V1ConfigMap, V1Pod } from '@kubernetes/client-node';
import { identityOf, qualifiedName } from '../api/identity.ts';
import { OUR_LABELS, OUR_NAME } from '../api/well-known.ts';
import type { KubeClient, Query } from '../kube/client.ts';
import { DEFAULTS_IN_USE, type PolicyInUse } from '../policy/in-use.ts';
import { CONFIG_MAP_NAME, POLICY_KEY, parsePolicy } from '../policy/parse.ts';
import { DEFAULT_POLICY } from '../policy/schema.ts';
import { parseTime } from '../text/time.ts';
import { listed } from '../text/words.ts';
import { listIfAllowed, readConfigMap } from './read-if-allowed.ts';
import { collectionPath, relevantObjects } from './resources.ts';

const USUAL_NAME = 'taintwarden-policy';
const OUR_SELECTOR = Object.entries(OUR_LABELS)
  .map((label) => label.join('='))
  .join();

/** What a controller's pod says of its policy. */
interface Controller {
  readonly name: string;
  readonly namespace: string;
  /** As namespace/name. */
  readonly configMap: string | undefined;
  readonly readsFile: boolean;
  readonly dryRun: boolean;
}

function controllersIn(pod: V1Pod): Controller[] {
  const identity = identityOf(pod);
  return (pod.spec?.containers ?? []).flatMap(({ command = [], args = [] }) => {
    const words = [...command, ...args].flatMap((word) => word.split('='));
    if (!words.includes('run')) return [];
    const given = words.includes('--policy-configmap') ? words[words.indexOf('--policy-configmap') + 1] : undefined;
    return {
      ...identity,
      configMap: CONFIG_MAP_NAME.exec(given?.replace(/^\$\(\w+\)/, identity.namespace) ?? '')?.[0],
      readsFile: words.includes('--policy'),
      dryRun: words.includes('--dry-run'),
    };
  });
}

const nameOf = (configMap: V1ConfigMap): string => qualifiedName(identityOf(configMap));

export interface Installation {
  /** A tenant can make a ConfigMap and a pod that look like ours, but not in one of these namespaces. */
  readonly homes: readonly string[];
  readonly controllers: readonly Controller[];
  /** Those that hold a policy. */
  readonly configMaps: readonly V1ConfigMap[];
  /** The ConfigMaps that may not be read, as namespace/name. */
  readonly refused: readonly string[];
}

/** `namespace` is the caller's own, which in the controller's pod is the only one whose policy it may read. */
export async function readInstallation(client: KubeClient, namespace: string): Promise<Installation> {
  const ours = <T>(path: string, query?: Query): Promise<T[] | undefined> =>
    listIfAllowed<T>(client, { path, query: { ...query, labelSelector: OUR_SELECTOR }, pageSize: 0 });
  const unfinished = relevantObjects('Pod');
  const [pods = [], labelled, bindings] = await Promise.all([
    ours<V1Pod>(unfinished.path, { ...unfinished.query, resourceVersion: '0' }),
    ours<V1ConfigMap>(collectionPath('ConfigMap')),
    ours<V1ClusterRoleBinding>('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings'),
  ]);
  const controllers = pods.flatMap(controllersIn);
  const named = controllers.flatMap(({ configMap }) => configMap ?? []);
  const found = new Map(labelled?.map((configMap) => [nameOf(configMap), configMap]));
  const refused: string[] = [];
  for (const name of new Set([...named, `${OUR_NAME}/${USUAL_NAME}`, `${namespace}/${USUAL_NAME}`])) {
    const [home = '', ownName = ''] = name.split('/');
    const configMap = found.get(name) ?? (await readConfigMap(client, ownName, home));
    if (configMap === 'refused') refused.push(name);
    else if (configMap) found.set(name, configMap);
  }
  const bound = bindings?.flatMap(({ subjects = [] }) => subjects.flatMap((subject) => subject.namespace ?? []));
  // The controller may write its history, and must not be able to pass that off as a policy.
  const configMaps = [...found]
    .filter(
      ([name, { data }]) => data?.[POLICY_KEY] !== undefined && (!name.endsWith('-history') || named.includes(name)),
    )
    .map(([, configMap]) => configMap);
  return { homes: [OUR_NAME, ...(bound ?? [namespace])], controllers, configMaps, refused };
}

function defaultsBecause(reason: string, dryRun = false): PolicyInUse {
  const caveat = `${reason}, so the controller may judge and act otherwise; --policy takes a copy of its policy.`;
  return { ...DEFAULTS_IN_USE, policy: { ...DEFAULT_POLICY, dryRun }, caveat };
}

function policyIn(configMap: V1ConfigMap, { homes, controllers, configMaps }: Installation): PolicyInUse {
  const name = nameOf(configMap);
  const reading = parsePolicy(configMap.data?.[POLICY_KEY] ?? '', POLICY_KEY);
  if (!reading.ok) return defaultsBecause(`The installed policy, ${name}, is not valid (${reading.problems[0]})`);
  const [warning] = reading.warnings;
  if (warning && !homes.includes(identityOf(configMap).namespace))
    return defaultsBecause(`The policy ${name} is not known to be the installed one, and may not be safe (${warning})`);
  const dryRun = reading.policy.dryRun || controllers.some((one) => one.dryRun && one.configMap === name);
  const others = configMaps.filter((other) => other !== configMap).map(nameOf);
  const caveats = [
    warning && `Warning: ${warning}.`,
    others.length > 0 && `There is also ${listed(others)}; --policy takes a copy of another.`,
  ];
  const caveat = caveats.filter(Boolean).join(' ') || undefined;
  return { policy: { ...reading.policy, dryRun }, source: 'installed', name, caveat };
}

/** Where an installed controller has its policy, or would have it: each as namespace/name, the likeliest first. */
export function policyPlaces({ homes, controllers, configMaps }: Installation): string[] {
  const running = controllers
    .filter(({ namespace }) => homes.includes(namespace))
    .map(({ configMap, namespace }) => configMap ?? `${namespace}/${USUAL_NAME}`);
  const stored = configMaps.filter((one) => homes.includes(identityOf(one).namespace)).map(nameOf);
  return [...running, ...stored, `${OUR_NAME}/${USUAL_NAME}`];
}

export function installedPolicy(installation: Installation): PolicyInUse {
  const { homes, controllers, configMaps, refused } = installation;
  const atHome = controllers.filter((one) => homes.includes(one.namespace));
  // A ConfigMap that is left over says nothing of a controller that does not read it.
  const [own] = atHome.some(({ configMap }) => configMap) ? [] : atHome;
  if (own?.readsFile) return defaultsBecause(`${qualifiedName(own)} reads its policy from a file`, own.dryRun);
  if (own) return { ...DEFAULTS_IN_USE, policy: { ...DEFAULT_POLICY, dryRun: own.dryRun } };

  const isRead = (one: V1ConfigMap): boolean => controllers.some(({ configMap }) => configMap === nameOf(one));
  const rank = (one: V1ConfigMap): number =>
    (homes.includes(identityOf(one).namespace) ? 0 : 2) + (isRead(one) ? 0 : 1);
  const createdAt = (one: V1ConfigMap): number => parseTime(one.metadata?.creationTimestamp) ?? 0;
  const [best] = configMaps.toSorted((left, right) => rank(left) - rank(right) || createdAt(left) - createdAt(right));
  if (best) return policyIn(best, installation);
  return refused.length > 0 ? defaultsBecause(`The ConfigMap ${refused[0]} may not be read`) : DEFAULTS_IN_USE;
}
