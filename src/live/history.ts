// Finds the controller's record of history, for the commands. No command fails for the want of it.
import type { CoreV1Event } from '@kubernetes/client-node';
import { HARD_TAINT, SOFT_TAINT } from '../api/well-known.ts';
import type { KubeClient } from '../kube/client.ts';
import type { PolicyInUse } from '../policy/in-use.ts';
import {
  encodeHistory,
  type FoundHistory,
  HISTORY_KEY,
  type HistoryEntry,
  historyNameFor,
  isValid,
  LONGEST_SUMMARY,
  MAX_ENTRIES,
  USUAL_HISTORY,
} from '../taints/history.ts';
import { parseTime } from '../text/time.ts';
import { truncated } from '../text/words.ts';
import { type Installation, installedPolicy, policyPlaces, readInstallation } from './installed-policy.ts';
import { listIfAllowed, readConfigMap } from './read-if-allowed.ts';
import { collectionPath } from './resources.ts';

function removalToldBy({ involvedObject, lastTimestamp, message = '' }: CoreV1Event): HistoryEntry {
  const [, what = '', summary = ''] = /^Removed ([^.]*)\. (.*)/.exec(message) ?? [];
  return {
    dryRun: false,
    node: involvedObject.name ?? '',
    nodeUid: involvedObject.uid ?? '',
    at: parseTime(lastTimestamp) ?? 0,
    taints: ([HARD_TAINT, SOFT_TAINT] as const)
      .filter((key) => what.includes(key))
      .map((key) => ({ key, value: '', effect: '' })),
    uncordoned: what.includes('cordon'),
    reason: 'Unknown',
    summary: truncated(summary, LONGEST_SUMMARY),
  };
}

/** Those about nodes are kept in `default`. */
async function readRemovalEvents(client: KubeClient): Promise<string | undefined> {
  const query = { fieldSelector: 'reason=OrphanedTaintRemoved,involvedObject.kind=Node' };
  const events = await listIfAllowed<CoreV1Event>(client, { path: collectionPath('Event', 'default'), query });
  const entries = (events ?? []).map(removalToldBy).filter(isValid).slice(0, MAX_ENTRIES);
  return entries.length > 0 ? encodeHistory({ entries }) : undefined;
}

async function readHistory(client: KubeClient, installation: Installation, namespace: string): Promise<FoundHistory> {
  const names = new Set([...policyPlaces(installation).map(historyNameFor), `${namespace}/${USUAL_HISTORY}`]);
  const places: FoundHistory[] = [];
  for (const name of names) {
    const [home = '', ownName = ''] = name.split('/');
    const configMap = await readConfigMap(client, ownName, home);
    const text = configMap === 'refused' ? undefined : configMap?.data?.[HISTORY_KEY];
    if (text) return { state: 'found', name, text };
    places.push({ state: configMap === 'refused' ? 'unreadable' : configMap ? 'found' : 'missing', name });
  }
  const likeliest = places.find(({ state }) => state !== 'missing') ?? (places[0] as FoundHistory);
  return { ...likeliest, events: await readRemovalEvents(client) };
}

/** The policy to judge by, and the record that is kept beside the installed one. `namespace` is the caller's own. */
export async function readPolicyAndHistory(
  client: KubeClient,
  given: PolicyInUse | undefined,
  namespace: string,
): Promise<{ readonly inUse: PolicyInUse; readonly history: FoundHistory }> {
  const installation = readInstallation(client, namespace);
  const inUse = given ?? installedPolicy(await installation);
  const history = await installation
    .then((found) => readHistory(client, found, namespace))
    .catch((): FoundHistory => ({ state: 'unreadable', name: USUAL_HISTORY }));
  return { inUse, history };
}
