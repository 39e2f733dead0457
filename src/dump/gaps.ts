// Turns what a dump covers into the gaps that decisions read.
import { statusConfigMaps } from '../autoscaler/whereabouts.ts';
import type { ClusterStore } from '../cluster/store.ts';
import { type ClusterView, type Gap, spares } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import { GROUP_KINDS, KINDS, type Kind, RESOURCES } from '../resources/kinds.ts';
import { type MachineReference, machineNamedBy } from '../resources/machine.ts';
import { counted, listed } from '../text/words.ts';
import type { Coverage, Extent } from './coverage.ts';
import type { FoundSnapshot } from './inventory.ts';

const partial = (detail: string, namespaces: readonly string[] = []): Gap => ({ type: 'partial', detail, namespaces });

function listedGap(kind: Kind, extent: Extent | undefined, count: number): Gap | undefined {
  if (extent === 'all') return undefined;
  const { plural } = RESOURCES[kind];
  if (extent?.size) {
    const namespaces = [...extent].sort();
    const which = `${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${listed(namespaces)}`;
    return partial(`the dump holds only the ${plural} of ${which}`, namespaces);
  }
  if (count === 0) return { type: 'not-saved', detail: `the dump holds no ${plural}` };
  return partial(`the dump holds ${counted(count, kind, plural)}, but no full list of them`);
}

export function hasOnlyIdlePods(view: ClusterView): boolean {
  return view.count('Pod') > 0 && [...view.list('Pod')].every(({ phase }) => phase !== 'Running');
}

export function machinesNamedIn(view: ClusterView): MachineReference[] {
  return [...view.list('Node')].flatMap((node) => machineNamedBy(node) ?? []);
}

/** What the objects themselves show to be absent, however they were listed. */
function evidentGap(kind: Kind, view: ClusterView, { hasUnfilteredPods }: Coverage): Gap | undefined {
  if (kind === 'Pod' && !hasUnfilteredPods && hasOnlyIdlePods(view)) return partial('the dump holds no running pods');
  if (kind !== 'Node') return undefined;
  const hosts = new Set([...view.list('Pod')].flatMap(({ nodeName }) => nodeName ?? []));
  const absent = [...hosts].filter((name) => view.podsOn(name).length > 0 && !view.get('Node', name));
  if (absent.length === 0 || view.count('Node') === 0) return undefined;
  return partial(`the dump lacks ${counted(absent.length, 'node')} that its pods are on (${listed(absent.sort())})`);
}

/** Of some kinds only particular objects are ever looked up, so the rest may be absent at no cost. */
function holdsAllThatMatters(kind: Kind, gap: Gap, view: ClusterView, policy: Policy): boolean {
  const covers = (namespace: string): boolean => spares(gap, namespace);
  if (kind === 'ConfigMap') {
    return statusConfigMaps(view, policy).length > 0 || policy.autoscaler.namespaces.every(covers);
  }
  if ((kind !== 'Machine' && !GROUP_KINDS.includes(kind)) || gap.type !== 'partial') return false;
  const named = machinesNamedIn(view);
  // A cluster's groups lie beside its Machines, so even a list of all namespaces shows only that one.
  if (kind !== 'Machine') return gap.namespaces.length > 0 && named.every(({ namespace }) => covers(namespace));
  return named.every(({ name, namespace }) => covers(namespace) || view.get(kind, name, namespace));
}

export function setGaps(
  store: ClusterStore,
  coverage: Coverage,
  snapshots: readonly FoundSnapshot[],
  policy: Policy,
): void {
  for (const machine of snapshots.flatMap(({ machines }) => machines))
    if (!store.get('Machine', machine.name, machine.namespace)) store.put('Machine', machine);

  for (const kind of KINDS) {
    if (snapshots.some(({ intact, kinds, gaps }) => intact && kinds.includes(kind) && !gaps[kind])) continue;
    const declared = snapshots.find(({ gaps }) => gaps[kind])?.gaps[kind];
    const count = store.count(kind);
    const inferred = evidentGap(kind, store, coverage) ?? listedGap(kind, coverage.extent(kind, count), count);
    // Another file may fill a snapshot's gap. If it does not, the snapshot knows why there is one.
    const gap = inferred && (declared ?? inferred);
    if (gap && (declared || !holdsAllThatMatters(kind, gap, store, policy))) store.setGap(kind, gap);
  }
}
