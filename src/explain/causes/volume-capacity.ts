// A claim that waits for its pod, and whose driver reports no room for its volume on this node.

import type { UnscheduledPod } from '../../resources/pod.ts';
import type { CapacityBlocker } from '../../scheduler/storage-capacity.ts';
import { shellCommand } from '../../text/shell.ts';
import { formatAmount, roundedDown, SMALLEST_SHARE, toQuantity } from '../amounts.ts';
import type { Facts } from '../context.ts';
import { decodedRefusalOf } from '../events.ts';
import type { Fit } from '../fit.ts';
import type { Remedy } from '../fixes/remedy.ts';
import { nodePhrase } from '../wording/phrases.ts';
import type { Finding, NodeCause } from './cause.ts';

type Shortage = Extract<CapacityBlocker, { why: 'too-little' }>;

const COLUMNS =
  'CLASS:.storageClassName,FREE:.capacity,LARGEST:.maximumVolumeSize,NODES:.nodeTopology.matchLabels,NAME:.metadata.name';
const LIST_CAPACITIES = shellCommand('kubectl', 'get', 'csistoragecapacities', '-A', '-o', `custom-columns=${COLUMNS}`);

const asked = (bytes: number): string => formatAmount('storage', bytes, Math.ceil);
const left = (bytes: number): string => formatAmount('storage', bytes, Math.floor);

/** There is enough in all, but not for one volume. */
function isCapped({ free = 0, requested }: Shortage): boolean {
  return free >= requested;
}

/** Follows the name of the node. */
function roomPhrase(shortage: Shortage): string {
  const { largest, free = largest } = shortage;
  if (free > largest) return `has ${left(free)} free, but for no volume larger than ${left(largest)}`;
  return largest === 0 ? 'has none free' : `has only ${left(largest)} free`;
}

function mendPublisher(text: string): Remedy {
  return { type: 'publish-capacity', aim: 'mend', text, commands: () => [LIST_CAPACITIES] };
}

function checkProvisioner({ driver, storageClass }: CapacityBlocker): Remedy {
  const text = `check the provisioner of ${driver}: it must be running, with --enable-capacity and the right to write CSIStorageCapacity objects, and its log says why it publishes none for StorageClass ${storageClass}`;
  return { ...mendPublisher(text), discreet: true };
}

function forShortage(shortage: Shortage, place: string, isAll: boolean): Remedy[] {
  const { claim, storageClass, requested, largest } = shortage;
  const text = isCapped(shortage)
    ? `make room for a single volume of ${asked(requested)} in StorageClass ${storageClass} for ${place}, if its driver allows one so large`
    : `add or free at least ${asked(requested - largest)} in the storage that StorageClass ${storageClass} has for ${place}`;
  const smaller: Remedy = {
    type: 'shrink-claim',
    aim: 'change-intent',
    text: `ask for at most ${toQuantity('storage', roundedDown('storage', largest))} in claim ${claim}. A claim cannot shrink, so change whatever makes it, and have it and the pod made again`,
    provisos: ['the claim is still unbound, and so holds no data'],
    discreet: true,
    isOwners: true,
  };
  const supply: Remedy = { type: 'add-storage', aim: 'supply', text, commands: () => [LIST_CAPACITIES] };
  return isAll && largest >= requested * SMALLEST_SHARE ? [supply, smaller] : [supply];
}

export const volumeCapacity: NodeCause<'VolumeCapacity'> = {
  detail: ({ claim, why }) => (why === 'too-little' ? claim : `${claim}, none published`),
  label: ({ claim, why }) =>
    `${why === 'too-little' ? 'too little storage' : 'no storage capacity published'} for claim ${claim}`,
  describe: (blocker) =>
    blocker.why === 'too-little'
      ? `${roomPhrase(blocker)} in StorageClass ${blocker.storageClass}, where claim ${blocker.claim} asks for ${asked(blocker.requested)}`
      : `has no capacity published for StorageClass ${blocker.storageClass}, which claim ${blocker.claim} needs`,
  summary(blocker, { those, name, affected }) {
    const { claim, storageClass, driver, requested } = blocker;
    const needs = `The pod's claim ${claim} needs ${asked(requested)} of StorageClass ${storageClass}`;
    if (blocker.why === 'too-little')
      return `${needs}, and ${driver} reports too little for ${those}. ${affected.size > 1 ? `The nearest, ${name},` : 'It'} ${roomPhrase(blocker)}.`;
    return blocker.why === 'none-published'
      ? `${needs}. Its driver ${driver} tracks capacity, but has published no CSIStorageCapacity for that class, so the scheduler takes every node to have none.`
      : `${needs}. Its driver ${driver} tracks capacity, but has published none of that class for ${those}.`;
  },
  concealed: ({ claim, why }) =>
    `${why === 'too-little' ? 'too little storage is free' : 'no storage capacity is published'} for claim ${claim}`,
  tiesToPlace: true,
  shortfall: (blocker) => (blocker.why === 'too-little' ? 1 - blocker.largest / blocker.requested : 1),
  options: () => [],
  essence: ({ why }) => why,
  isFault: ({ why }) => why === 'none-published',
  soleRemedy: (blocker) => (blocker.why === 'none-published' ? checkProvisioner(blocker) : undefined),
  advice(blocker, { node, blockers }, { context: { view } }) {
    const place = nodePhrase(node.name);
    if (blocker.why === 'too-little') return forShortage(blocker, place, blockers.length === 1);
    const { driver, storageClass } = blocker;
    const isAbsent = view.get('CSINode', node.name)?.drivers.includes(driver) === false;
    const text = isAbsent
      ? `run ${driver} on ${place}, where it is not registered, if that node is meant to have such storage`
      : `find out from the provisioner of ${driver} why it publishes nothing for ${place}, which may have no storage of StorageClass ${storageClass}`;
    return [mendPublisher(text)];
  },
};

/** The scheduler found too little storage, and what is published cannot be seen. */
export function unseenCapacity(pod: UnscheduledPod, { unchecked }: Fit): Finding | undefined {
  const unseen = unchecked.filter((one) => one.what === 'storage-capacity');
  const [first] = unseen;
  if (!first || !decodedRefusalOf(pod)?.reasons.some(({ detail }) => detail === 'StorageCapacity')) return undefined;
  const { driver, storageClass, gap } = first;
  const claims = unseen.map(({ claim }) => claim).join(' or ');
  const refused = `The scheduler finds no storage capacity for the pod's claim ${claims}.`;
  const isEmpty = gap.type === 'not-saved';
  const doubt = isEmpty
    ? `The driver ${driver} tracks capacity, but the dump holds no CSIStorageCapacity for StorageClass ${storageClass}, or for any other. Unless they were left out of it, none is published, and every node looks full.`
    : `The driver ${driver} has either published none for StorageClass ${storageClass}, or too little is free: ${gap.detail}.`;
  const look = `list what ${driver} publishes for StorageClass ${storageClass}. If there is nothing, check that its provisioner runs with --enable-capacity, and read its log. If there is too little, add or free storage`;
  return {
    type: 'own',
    cause: () => 'VolumeCapacity',
    summary: () => `${refused} ${doubt}`,
    concealed: () => refused,
    remedies: [{ ...mendPublisher(look), discreet: true }],
  };
}

/** What a fix that adds a node must take on trust. Each completes "check first that". */
export function storageProvisos({ fit }: Pick<Facts, 'fit'>): string[] {
  return fit.unchecked.flatMap((one) =>
    one.what === 'storage-of-new-nodes'
      ? `a new node comes with enough storage of StorageClass ${one.storageClass} for claim ${one.claim}`
      : [],
  );
}
