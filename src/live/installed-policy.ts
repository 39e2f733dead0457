// Finds the policy that the installed controller follows, so that a command's verdict is the controller's.
import type { V1ConfigMap, V1Pod } from '@kubernetes/client-node';
import { identityOf, qualifiedName } from '../cluster/identity.ts';
import type { KubeClient } from '../kube/client.ts';
import { DEFAULTS_IN_USE, type PolicyInUse } from '../policy/in-use.ts';
import { POLICY_KEY, parsePolicy } from '../policy/parse.ts';
import { DEFAULT_POLICY } from '../policy/schema.ts';
import { parseTime } from '../text/time.ts';
import { listed } from '../text/words.ts';
import { listIfAllowed, readConfigMap } from './read-if-allowed.ts';
import { collectionPath, relevantObjects } from './resources.ts';

const HOME = 'taintwarden';
const USUAL_NAME = 'taintwarden-policy';
const OUR_LABEL = 'app.kubernetes.io/name=taintwarden';

/** What a controller's pod says of its policy. */
interface Controller {
  readonly pod: string;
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
      pod: qualifiedName(identity),
      configMap: given?.replace(/^\$\(\w+\)/, identity.namespace),
      readsFile: words.includes('--policy'),
      dryRun: words.includes('--dry-run'),
    };
  });
}

const nameOf = (configMap: V1ConfigMap): string => qualifiedName(identityOf(configMap));

/** A tenant can make a ConfigMap and a pod that look like ours, but not in our namespace, and not before ours. */
function byCredibility(controllers: readonly Controller[]): (left: V1ConfigMap, right: V1ConfigMap) => number {
  const rank = (one: V1ConfigMap): number =>
    (one.metadata?.namespace === HOME ? 0 : 2) +
    (controllers.some(({ configMap }) => configMap === nameOf(one)) ? 0 : 1);
  const createdAt = (one: V1ConfigMap): number => parseTime(one.metadata?.creationTimestamp) ?? 0;
  return (left, right) => rank(left) - rank(right) || createdAt(left) - createdAt(right);
}

function defaultsBecause(reason: string, dryRun = false): PolicyInUse {
  const caveat = `${reason}, so the controller may judge otherwise; --policy takes a copy of its policy.`;
  return { ...DEFAULTS_IN_USE, policy: { ...DEFAULT_POLICY, dryRun }, caveat };
}

function policyIn(configMap: V1ConfigMap, others: readonly string[], controllers: readonly Controller[]): PolicyInUse {
  const name = nameOf(configMap);
  const reading = parsePolicy(configMap.data?.[POLICY_KEY] ?? '', POLICY_KEY);
  // A controller that starts with such a policy runs dry, so no removal can be promised.
  if (!reading.ok) return defaultsBecause(`The installed policy, ${name}, is not valid (${reading.problems[0]})`, true);
  const dryRun = reading.policy.dryRun || controllers.some((one) => one.dryRun && one.configMap === name);
  const caveats = [
    ...reading.warnings.slice(0, 1).map((warning) => `Warning: ${warning}.`),
    ...(others.length > 0 ? [`There is also ${listed(others)}; --policy takes a copy of another.`] : []),
  ];
  return { policy: { ...reading.policy, dryRun }, source: 'installed', name, caveat: caveats.join(' ') || undefined };
}

/** `namespace` is the caller's own, which in the controller's pod is the only one whose policy it may read. */
export async function readInstalledPolicy(client: KubeClient, namespace: string): Promise<PolicyInUse> {
  const unfinished = relevantObjects('Pod');
  const [pods = [], labelled] = await Promise.all([
    listIfAllowed<V1Pod>(client, {
      ...unfinished,
      query: { ...unfinished.query, labelSelector: OUR_LABEL, resourceVersion: '0' },
      pageSize: 0,
    }),
    listIfAllowed<V1ConfigMap>(client, { path: collectionPath('ConfigMap'), query: { labelSelector: OUR_LABEL } }),
  ]);
  const controllers = pods.flatMap(controllersIn);
  const named = controllers.flatMap(({ configMap }) => configMap ?? []);
  const found = new Map(labelled?.map((configMap) => [nameOf(configMap), configMap]));
  const refused: string[] = [];
  for (const name of new Set([...named, `${HOME}/${USUAL_NAME}`, `${namespace}/${USUAL_NAME}`])) {
    const [home = '', ownName = ''] = name.split('/');
    const configMap = found.get(name) ?? (await readConfigMap(client, ownName, home));
    if (configMap === 'refused') refused.push(name);
    else if (configMap) found.set(name, configMap);
  }

  const withPolicy = [...found.values()].filter(({ data }) => data?.[POLICY_KEY] !== undefined);
  const [best, ...others] = withPolicy.sort(byCredibility(controllers));
  // A ConfigMap that is left over says nothing of a controller that does not read it.
  const own = controllers.find(({ configMap }) => configMap === undefined);
  if (own && named.length === 0 && (!best || own.pod.startsWith(`${best.metadata?.namespace}/`))) {
    return own.readsFile
      ? defaultsBecause(`The controller ${own.pod} reads its policy from a file`, own.dryRun)
      : { ...DEFAULTS_IN_USE, policy: { ...DEFAULT_POLICY, dryRun: own.dryRun } };
  }
  if (best) return policyIn(best, others.map(nameOf), controllers);
  return refused.length > 0 ? defaultsBecause(`The ConfigMap ${refused[0]} may not be read`) : DEFAULTS_IN_USE;
}
