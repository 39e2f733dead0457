// What a reader must know of a dump to weigh the answer. A gap that costs this answer nothing is not mentioned.

import { basename } from 'node:path';
import { HARD_TAINT, SOFT_TAINT } from '../api/well-known.ts';
import { malformedNotes } from '../cluster/malformed.ts';
import type { Note } from '../cluster/note.ts';
import { type ClusterView, isWhole } from '../cluster/view.ts';
import { isWorkloadKind, type Kind } from '../resources/kinds.ts';
import { machineNamedBy } from '../resources/machine.ts';
import { findTaint, type Node } from '../resources/node.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import { usesDevices } from '../scheduler/devices/pod-claims.ts';
import { cordonOwner } from '../taints/cordon.ts';
import { formatTime } from '../text/time.ts';
import { capitalized, counted, listed } from '../text/words.ts';
import type { Moment } from './contents.ts';
import { hasOnlyIdlePods } from './gaps.ts';
import { groupNotes } from './group-notes.ts';
import { causeOf } from './losses.ts';
import type { Dump } from './read-dump.ts';
import { SAVE_COMMAND, SAVE_DEVICES_COMMAND, saveMachinesCommand } from './save-command.ts';

type Cost = readonly [kind: Kind, matters: boolean, cost: string];

const MOST_LOSSES = 5;

function taintCosts(view: ClusterView, tainted: readonly Node[]): Cost[] {
  const soft = [...view.list('Node')].some((node) => findTaint(node, SOFT_TAINT) && !findTaint(node, HARD_TAINT));
  return [
    ['Event', tainted.length > 0, 'a scale-down that is under way may go unseen'],
    ['Machine', tainted.some(machineNamedBy), 'a machine that is being deleted may go unseen'],
    ['ConfigMap', soft, "the autoscaler's status is not known, and a soft taint is judged by its age alone"],
  ];
}

function podCosts(view: ClusterView, pods: readonly UnscheduledPod[]): Cost[] {
  const claiming = pods.filter(({ footprint }) =>
    footprint.volumes.some(({ persistentVolumeClaim, ephemeral }) => persistentVolumeClaim || ephemeral),
  );
  const claims = claiming.length > 0 ? [...view.list('PersistentVolumeClaim')] : [];
  const unseenOwners = new Set(
    pods.flatMap(({ owner, namespace }) =>
      owner && isWorkloadKind(owner.kind) && !view.get(owner.kind, owner.name, namespace) ? owner.kind : [],
    ),
  );
  return [
    [
      'PersistentVolumeClaim',
      claiming.some(({ namespace }) => !isWhole(view, 'PersistentVolumeClaim', namespace)),
      'a claim that is not in it is unchecked, not missing',
    ],
    ['PersistentVolume', claims.length > 0, 'where a volume can be attached may be unchecked'],
    ['StorageClass', claims.some(({ volumeName }) => !volumeName), 'an unbound claim may be unchecked'],
    ['CSINode', claims.length > 0, 'limits on attached volumes may be unchecked'],
    [
      'Namespace',
      pods.some(({ unscheduled }) => JSON.stringify(unscheduled.spec.affinity ?? {}).includes('"namespaceSelector"')),
      'pod affinity that selects namespaces by label is unchecked',
    ],
    ...[...unseenOwners].map((kind): Cost => [kind, true, "a pod cannot be compared with its workload's template"]),
  ];
}

function lacks(view: ClusterView, tainted: readonly Node[]): Note[] {
  const pods = [...view.unscheduledPods()];
  const podCost = [
    view.count('Pod') === 0 ? 'every node looks empty' : 'free capacity is an upper bound',
    ...(tainted.length > 0 ? ['a tainted node may hold pods that are not seen'] : []),
  ];
  const costs: Cost[] = [
    ['Node', true, view.count('Node') === 0 ? 'no taint or fit can be judged' : 'other nodes are not considered'],
    ['Pod', true, podCost.join(', and ')],
    ...taintCosts(view, tainted),
    ...podCosts(view, pods),
  ];
  const notes = costs.flatMap(([kind, matters, cost]): Note[] => {
    const gap = matters ? view.gap(kind) : undefined;
    return gap ? [{ text: `${capitalized(gap.detail)}, so ${cost}.`, gap: kind }] : [];
  });
  const unowned = tainted.some((node) => cordonOwner(node) === 'unrecorded');
  if (unowned)
    notes.push({ text: 'The nodes were saved without their managedFields, so who cordoned them is not known.' });
  return notes;
}

function howToSave(view: ClusterView, tainted: readonly Node[]): Note[] {
  const groups = new Set(view.gap('Machine') ? tainted.flatMap((node) => machineNamedBy(node)?.group ?? []) : []);
  const snapshot = 'To save all that is needed, run `taintwarden snapshot > cluster.json`';
  return [
    { text: `${snapshot}, which leaves out secrets, or:`, brief: `${snapshot}.` },
    ...[SAVE_COMMAND, ...[...groups].map(saveMachinesCommand)].map((text) => ({ text, isCommand: true })),
  ];
}

/** Each pod's answer says what is unchecked for want of them. */
function deviceNotes(view: ClusterView): Note[] {
  const isUnsaved = (['DeviceClass', 'ResourceSlice', 'ResourceClaim'] as const).some(
    (kind) => view.gap(kind)?.type === 'not-saved',
  );
  if (!isUnsaved || ![...view.unscheduledPods()].some((pod) => usesDevices(pod, view))) return [];
  return [
    { text: 'To have devices checked, save them, and add the file with -f:', isForPods: true },
    { text: SAVE_DEVICES_COMMAND, isCommand: true, isForPods: true },
  ];
}

function lossRemarks(losses: Dump['losses']): string[] {
  const remarks = losses.slice(0, MOST_LOSSES).map((loss) => `Warning: skipped ${causeOf(loss)}.`);
  const rest = losses.slice(MOST_LOSSES).map(({ name }) => name);
  return rest.length > 0 ? [...remarks, `Warning: ${listed(rest, 2)} cannot be read either.`] : remarks;
}

/** Insights writes x's for the values of most labels, and troubleshoot.sh hides what looks like an address. */
function maskedLabelNotes(view: ClusterView): Note[] {
  const labels = [...view.list('Node')].flatMap(({ labels }) => Object.entries(labels));
  const masked = new Set(labels.flatMap(([key, value]) => (/^xx+$|\*HIDDEN\*/.test(value) ? key : [])));
  const specs = new Set([...view.unscheduledPods()].map(({ unscheduled }) => unscheduled.spec));
  const used = [...masked].filter((key) => [...specs].some((spec) => JSON.stringify(spec).includes(`"${key}"`)));
  const text = `Warning: the dump masks the nodes' values of ${listed(used)}, so a rule on them may be misjudged. Go by the scheduler's message.`;
  return used.length > 0 ? [{ text, isForPods: true }] : [];
}

export function dumpNotes({
  store,
  skipped,
  losses,
  skippedMachines,
  editedSnapshots,
  hasIntactSnapshot,
}: Dump): Note[] {
  const tainted = [...store.list('Node')].filter((node) => findTaint(node, HARD_TAINT));
  const remarks = editedSnapshots.map(
    (name) => `${name} has gained or lost objects since it was saved, so it is not taken to be whole.`,
  );
  remarks.push(...lossRemarks(losses));
  const names = skipped.map((name) => basename(name));
  if (skipped.length > 0)
    remarks.push(`Skipped ${counted(skipped.length, 'file')} with nothing that is used: ${listed(names, 2)}.`);
  if (!hasIntactSnapshot && !store.gap('Pod') && hasOnlyIdlePods(store))
    remarks.push('The dump holds no running pods. If any were taken out of it, free capacity is an upper bound.');
  if (skippedMachines) remarks.push(`Warning: ${skippedMachines}.`);
  const lacking = lacks(store, tainted);
  return [
    ...remarks.map((text) => ({ text })),
    ...malformedNotes(store),
    ...maskedLabelNotes(store),
    ...lacking,
    ...(lacking.length > 0 ? howToSave(store, tainted) : []),
    ...groupNotes(store),
    ...deviceNotes(store),
  ];
}

export function timeNote(now: number, newest: Moment | undefined): Note {
  const origin = newest?.sign === 'snapshot' ? 'when the snapshot was taken' : `the dump's newest ${newest?.sign}`;
  const text = newest
    ? `Judged as of ${formatTime(now)}, ${origin}; --now sets another time.`
    : `Judged as of ${formatTime(now)}, this computer's clock, because the dump holds no heartbeat, lease or event. If it is older, set --now to when it was saved.`;
  return { text };
}
