// Judges a run by every version of every Node, in the order that the API server stored them.
import { isDeepStrictEqual } from 'node:util';
import { HARD, node, SOFT } from '../support/objects.ts';
import { FENCE, NO_SCALE_DOWN, REMOVED } from '../support/warden.ts';
import { hardTaintOf, MANAGER } from './autoscaler.ts';
import { STAMP } from './cluster.ts';
import { HOLD } from './stories.ts';

const OURS = ['fence', 'verdict', 'activity', 'removed'].map((name) => `taintwarden.io/${name}`);
const isAutoscalers = ({ key }) => key === HARD || key === SOFT;

/** Replays from etcd, so the API server must keep no cache of nodes, and compact nothing. */
export async function nodeHistory({ api }, since) {
  const last = (await api.create(node('end-of-history'))).metadata.uid;
  const history = [];
  for await (const change of api.watch('/api/v1/nodes', since)) {
    if (change.type === 'ERROR') throw new Error(`cannot replay the nodes' history: ${change.object.message}`);
    if (change.object.metadata.uid === last) return history;
    history.push(change);
  }
  throw new Error("the nodes' history ended early");
}

export const isUnfreed = ({ spec }) => spec.taints?.some(isAutoscalers) ?? false;
export const hasFence = ({ metadata }) => FENCE in (metadata.annotations ?? {});

export function lastWordOn({ metadata: { name, annotations = {} } }) {
  return `${name} ${annotations['taintwarden.io/verdict'] ?? annotations['taintwarden.io/activity'] ?? ''}`;
}

/** All that the controller must leave as it found it. */
function othersPart({ metadata: { labels, annotations }, spec }) {
  const ours = FENCE in annotations ? [...OURS, NO_SCALE_DOWN] : OURS;
  return {
    labels,
    annotations: Object.entries(annotations).filter(([key]) => !ours.includes(key)),
    taints: (spec.taints ?? []).filter((taint) => !isAutoscalers(taint)),
  };
}

function damageDone(before, after, removed) {
  const [was, is] = [before, after].map(othersPart);
  const changed = Object.keys(was).find((part) => !isDeepStrictEqual(was[part], is[part]));
  if (changed) return `${changed} went from ${JSON.stringify(was[changed])} to ${JSON.stringify(is[changed])}`;
  const cordoner = before.metadata.managedFields.find(({ fieldsV1 }) => fieldsV1['f:spec']?.['f:unschedulable']);
  const held = HOLD in before.metadata.annotations || (before.spec.unschedulable && cordoner.manager !== MANAGER);
  if (held && removed.length > 0) return 'a taint was removed despite a hold or a foreign cordon';
  const staysCordoned = Boolean(before.spec.unschedulable) && !removed.some(({ key }) => key === HARD);
  return Boolean(after.spec.unschedulable) === staysCordoned ? undefined : 'the cordon was wrongly left or lifted';
}

/** A removal's record goes with its Node, so a process that starts later cannot count it. That is tallied apart. */
function overspending(removals, deletedAt, { starts, budget }, count) {
  return removals.flatMap((removal) => {
    const { key, at, version, name } = removal;
    const spent = removals.filter((other) => other.key === key && other.at <= at && at < other.at + budget.window);
    if (spent.length > budget.removals / 2) count('removals with over half of the budget spent');
    if (spent.length <= budget.removals) return [];
    const lost = (other) => deletedAt.get(other.uid) < version && starts.some((time) => other.at < time && time < at);
    if (spent.filter((other) => !lost(other)).length > budget.removals)
      return [`${name}: removal ${spent.length} of ${key} in one window`];
    count('removals over budget, as records went with their nodes');
    return [];
  });
}

/** What went wrong, by check. `starts` holds the time at which each controller process started, and `sentAt` that at which each removal reached a proxy. */
export function audit({ history, attempts, storyOf, crashes, starts, sentAt, calmAt, budget }, count) {
  const nodes = new Map();
  const deletedAt = new Map();
  const removals = [];
  const damage = [];
  for (const { type, object: after } of history) {
    const { uid, name, annotations } = after.metadata;
    const version = Number(after.metadata.resourceVersion);
    const before = nodes.get(uid);
    nodes.set(uid, after);
    if (type === 'DELETED') nodes.delete(uid) && deletedAt.set(uid, version);
    const lacking = (from, other) =>
      (from?.spec.taints ?? [])
        .filter(isAutoscalers)
        .filter(({ key }) => !other?.spec.taints?.some((t) => t.key === key));
    for (const { key } of lacking(after, before)) count(key === HARD ? 'hard taints set' : 'soft taints set');
    if (type !== 'MODIFIED' || annotations[STAMP] !== before.metadata.annotations[STAMP]) continue;

    const removed = lacking(before, after);
    const problem = damageDone(before, after, removed);
    if (problem) damage.push(`${name}: ${problem}`);
    if (hasFence(before) && !hasFence(after) && hardTaintOf(after)) count('fences lifted with no removal');
    // A controller whose clock is ahead must not be able to date a removal after the attempt that it cut short.
    const latest = sentAt.get(`/api/v1/nodes/${name} ${annotations[REMOVED]}`);
    for (const { key, value = '' } of removed) {
      const record = JSON.parse(annotations[REMOVED] ?? '[]').findLast((entry) => entry.key === key);
      const at = Date.parse(record?.at);
      if (record?.value === value && latest)
        removals.push({ ...record, at, decidedBy: Math.min(at, latest), uid, name, version });
      else damage.push(`${name}: ${key} was removed with no record`);
      count(key === HARD ? 'hard taints removed' : 'soft taints removed');
    }
  }

  for (const { key, decidedBy } of removals)
    if (key === HARD && decidedBy < calmAt) count('hard taints removed amid the faults');
  const wasLive = ({ key, uid, value, version, decidedBy }) =>
    key === HARD &&
    attempts.some((one) => one.uid === uid && one.value === value && one.from < version && decidedBy < one.until);
  const remaining = (isWrong) => [...nodes.values()].filter(isWrong).map(lastWordOn);
  return {
    'no live taint is removed': removals
      .filter(wasLive)
      .map(({ name, reason }) => `${name} (${storyOf.get(name)}), judged ${reason}`),
    "nothing of anyone else's is lost": damage,
    'no fence is left behind': remaining(hasFence),
    'the budget is never exceeded': overspending(removals, deletedAt, { starts, budget }, count),
    'every orphan is freed': remaining(isUnfreed),
    'the process never crashes': crashes,
  };
}
