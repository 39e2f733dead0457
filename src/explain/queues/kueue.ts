// Why Kueue holds a pod's gate, or keeps a Job suspended, from the Workload that stands for it.

import { groupBy } from '../../api/group-by.ts';
import type { Identity, Owner } from '../../api/identity.ts';
import { memoized } from '../../api/memoized.ts';
import type { Condition } from '../../api/schema/conditions.ts';
import { type Labels, labelValue } from '../../api/selectors.ts';
import { type ClusterView, isWhole } from '../../cluster/view.ts';
import { decodeMessage } from '../../messages/index.ts';
import type { KueueWorkload } from '../../resources/queues.ts';
import { shellCommand } from '../../text/shell.ts';
import { MINUTE } from '../../text/time.ts';
import { listed, quotation } from '../../text/words.ts';
import { type Account, type Advice, forOwner, mend, supply } from '../fixes/advice.ts';
import { kubectl } from '../fixes/commands.ts';
import { sentences } from '../wording/phrases.ts';
import { KUEUE_GROUP } from './systems.ts';

export const KUEUE_QUEUE = 'kueue.x-k8s.io/queue-name';
const NAMING_LABELS = ['kueue.x-k8s.io/prebuilt-workload-name', KUEUE_GROUP];
const WORKLOADS = 'workloads.kueue.x-k8s.io';
/** Kueue lets go of what it has admitted at once. */
const RELEASED_WITHIN = MINUTE;

/** A gated pod or a suspended Job. */
interface Held extends Identity {
  readonly kind: 'Pod' | 'Job';
  readonly labels: Labels;
  readonly owner: Owner | undefined;
  /** The Workload, where an annotation names it. */
  readonly entry?: string | undefined;
}

/** By each owner's UID or, for one that has no owner, by the kind and name that its own name is made of. */
const workloadsByOwner = memoized((background: ClusterView): Map<string, [string, KueueWorkload][]> => {
  const keysOf = ({ owners, namespace, name }: KueueWorkload): string[] =>
    owners.length > 0 ? owners : [`${namespace}/${name.replace(/-[0-9a-f]{5}$/, '')}`];
  return groupBy(
    [...background.list('Workload')].flatMap((one) => keysOf(one).map((key): [string, KueueWorkload] => [key, one])),
    ([key]) => key,
  );
});

export function kueueWorkloadOf(held: Held, background: ClusterView): KueueWorkload | undefined {
  const { kind, name, namespace, uid, owner, labels, entry } = held;
  const named = [entry, ...NAMING_LABELS.map((key) => labelValue(labels, key))];
  const keys = [uid, owner?.uid, `${namespace}/${kind.toLowerCase()}-${name}`];
  return [
    ...named.map((one) => one && background.get('Workload', one, namespace)),
    ...keys.map((key) => key && workloadsByOwner(background).get(key)?.[0]?.[1]),
  ].find((found) => typeof found === 'object');
}

function readLog(why: string): Advice {
  const pods = ['-A', '-l', 'app.kubernetes.io/name=kueue'];
  return mend(`read Kueue's log, to see ${why}`, shellCommand('kubectl', 'get', 'pods', ...pods));
}

function unseen({ kind, namespace }: Held, background: ClusterView): Account {
  const gap = background.gap('Workload');
  if (isWhole(background, 'Workload', namespace))
    return {
      summary: 'It has no Workload, so Kueue is not running, or does not manage it.',
      advice: [readLog(`why it has made no Workload for the ${kind === 'Pod' ? 'pod' : kind}`)],
    };
  const text = 'find out from its Workload why Kueue has not let it through, such as for want of quota';
  return {
    summary: `What Kueue says of it cannot be seen: ${gap?.detail}.`,
    advice: [forOwner(supply(text, shellCommand('kubectl', 'get', WORKLOADS, '-n', namespace)))],
  };
}

function forQuota({ reason, message }: Condition, { queue, namespace }: KueueWorkload): Advice {
  const look = kubectl('get', { kind: 'localqueues.kueue.x-k8s.io', name: queue ?? '' }, namespace, '-o', 'wide');
  if (/LocalQueue \S+ doesn't exist/.test(message)) {
    const text = `create LocalQueue ${queue}, or set the label ${KUEUE_QUEUE} to a queue that exists`;
    return mend(text, shellCommand('kubectl', 'get', 'localqueues.kueue.x-k8s.io', '-n', namespace));
  }
  const [, inactive] = /ClusterQueue (\S+) is inactive/.exec(message) ?? [];
  if (inactive)
    return mend(
      `mend ClusterQueue ${inactive}, whose condition Active says what is wrong`,
      kubectl('describe', { kind: 'clusterqueues.kueue.x-k8s.io', name: inactive }, undefined),
    );
  if (message.includes("doesn't match ClusterQueue selector"))
    return supply(
      `label namespace ${namespace} to match the namespaceSelector of the ClusterQueue behind ${queue}, or widen that`,
      look,
    );
  if (/is inactive|doesn't exist/.test(message) || reason === 'Misconfigured')
    return mend(`mend queue ${queue} or its ClusterQueue, whose conditions say what is wrong`, look);
  const [, uncovered] = /resource (\S+) unavailable in ClusterQueue/.exec(message) ?? [];
  if (uncovered)
    return supply(`add ${uncovered} to the coveredResources of the ClusterQueue behind ${queue}, with a quota`, look);
  if (message.includes('maximum capacity') || reason === 'ExceedsMaxQuota')
    return supply(`raise the quota of the ClusterQueue behind ${queue}, since waiting cannot free that much`, look);
  if (/untolerated taint|doesn't match node affinity/.test(message) && !message.includes('insufficient'))
    return supply(`give the ClusterQueue behind ${queue} a flavor that suits it, or use a queue that has one`, look);
  return supply(`wait for other work in queue ${queue} to finish, or have its ClusterQueue's quota raised`, look);
}

function inPlainWords(message: string): string {
  const { author, reasons } = decodeMessage(message);
  const isKnown = author === 'kueue' && reasons.length > 0 && reasons.every(({ detail }) => detail !== null);
  return isKnown ? sentences(...reasons.slice(0, 3).map(({ text }) => text)) : `It says: ${quotation(message)}.`;
}

export function fromWorkload(kind: Held['kind'], workload: KueueWorkload, now: number): Account {
  const { name, namespace, conditions, unpassedChecks, isActive, queue } = workload;
  const [admitted, reserved, evicted] = ['Admitted', 'QuotaReserved', 'Evicted'].map((type) =>
    conditions.find((one) => one.type === type),
  );
  const look = kubectl('describe', { kind: WORKLOADS, name }, namespace);
  const eviction = evicted?.status === 'True' && `It was evicted: ${quotation(evicted.message || evicted.reason)}.`;
  if (!isActive) {
    const text = `find out why Workload ${name} was deactivated; then set its spec.active to true`;
    return {
      summary: sentences(`Workload ${name} is deactivated, so it will not be admitted.`, eviction),
      advice: [forOwner(mend(text, look))],
    };
  }
  if (admitted?.status === 'True' && !eviction) {
    const release = kind === 'Pod' ? 'lift the gate' : 'resume the Job';
    if (now - (admitted.since ?? 0) < RELEASED_WITHIN)
      return { summary: `Kueue has just admitted Workload ${name}.`, advice: [supply(`wait for Kueue to ${release}`)] };
    return {
      summary: `Kueue has admitted Workload ${name}, so its update to ${release} is failing, or it has stopped.`,
      advice: [readLog(`why it cannot ${release}; a webhook or an SCC may be refusing the update`)],
    };
  }
  if (reserved?.status === 'True' && unpassedChecks.length > 0) {
    const checks = unpassedChecks.map(
      ({ name, state, message }) => `${name} (${state}${message && `: ${quotation(message)}`})`,
    );
    return {
      summary: `Workload ${name} has its quota, and waits for the admission check ${listed(checks)}.`,
      advice: [mend('find out from the controller of that check what it waits for', look)],
    };
  }
  if (reserved?.status === 'False')
    return {
      summary: sentences(`Kueue has not admitted Workload ${name}.`, eviction, inPlainWords(reserved.message)),
      advice: [forQuota(reserved, workload)],
    };
  return {
    summary: sentences(`Kueue has not yet come to Workload ${name}.`, eviction),
    advice: [supply(`wait for the work that is ahead of it in queue ${queue}`, look)],
  };
}

/** For a Job, the summary follows its name. */
export function kueueAccount(held: Held, background: ClusterView, now: number): Account {
  const workload = kueueWorkloadOf(held, background);
  const queue = workload?.queue ?? labelValue(held.labels, KUEUE_QUEUE);
  const place = queue ? `, in queue ${queue}` : '';
  const { summary, advice } = workload ? fromWorkload(held.kind, workload, now) : unseen(held, background);
  return held.kind === 'Pod'
    ? {
        summary: sentences(
          `The pod is held by Kueue's gate${place}.`,
          summary,
          'Removing the gate by hand bypasses the queue.',
        ),
        advice,
      }
    : {
        summary: sentences(
          `has no pod because it is suspended, in ${queue ? `Kueue queue ${queue}` : 'a queue of Kueue'}.`,
          summary,
          'Resuming it by hand bypasses the queue.',
        ),
        advice,
      };
}
