// What a count rests on that could not be checked.

import { REQUIRED } from '../../api/schema/pod-spec.ts';
import { matchesSelector } from '../../api/selectors.ts';
import { isFresh } from '../../autoscaler/status.ts';
import { type ClusterView, isWhole } from '../../cluster/view.ts';
import type { Claim } from '../../resources/persistent-volume-claim.ts';
import { prepareFit } from '../../scheduler/fit.ts';
import { repels } from '../../scheduler/plugins/taint-toleration.ts';
import { capitalized, counted, listed } from '../../text/words.ts';
import type { DiagnosisContext } from '../context.ts';
import { pictureOf } from '../scale-up/cluster-autoscaler/picture.ts';
import { workloadPhrase } from '../wording/phrases.ts';
import { describeUnchecked } from '../wording/unchecked.ts';
import { addsDeviceTolerations } from './admission.ts';
import type { Attempt } from './attempt.ts';
import { claimsOf, NEW_VOLUME } from './claims.ts';
import type { World } from './world.ts';

type Doubt = string | false | undefined;

function admissionDoubts(
  { workload: { namespace, kind }, ledgers }: Attempt,
  { view, background, live }: DiagnosisContext,
): Doubt[] {
  const unseen = (['ResourceQuota', 'LimitRange'] as const).filter((one) => !isWhole(background, one, namespace));
  const details = unseen.flatMap((one) => background.gap(one)?.detail ?? []);
  const isUnlisted = kind !== 'Pod' && live && !isWhole(background, kind, namespace);
  return [
    unseen.length > 0 &&
      `Whether a ${listed(unseen, 2, 'or')} would refuse or change the pods: ${details.join('; ').replace('; the dump holds no', ' and no')}.`,
    ...ledgers.map(
      ({ quota, isUnderCounted }) =>
        isUnderCounted && `How much of quota ${quota.name} the limits of today's pods use.`,
    ),
    !view.get('Namespace', namespace) &&
      [...view.list('Pod', namespace)].every(({ uid }) => uid === '') &&
      namespace !== 'default' &&
      view.gap('Namespace') &&
      `Whether the namespace ${namespace} exists: ${view.gap('Namespace')?.detail}.`,
    isUnlisted && `How many replicas it has today: ${background.gap(kind)?.detail}.`,
  ];
}

/** Only where a node, or one that may be added, has a taint that the manifest leaves to the plugin. */
function deviceTaintDoubt({ workload, first }: Attempt, context: DiagnosisContext): Doubt {
  const { model, background } = context;
  const devices = Object.keys(first.pod.footprint.requests).filter((name) => name.includes('/'));
  if (devices.length === 0) return undefined;
  const { tolerations = [], runtimeClassName = '' } = workload.spec;
  const own = [...tolerations, ...(background.get('RuntimeClass', runtimeClassName)?.tolerations ?? [])];
  const taint = [
    ...model.nodes.flatMap(({ node }) => node.taints),
    ...pictureOf(context).groups.flatMap(({ template }) => template?.node.taints ?? []),
    ...[...model.view.list('NodePool')].flatMap(({ taints }) => taints),
  ].find((one) => devices.includes(one.key) && one.effect === 'NoSchedule' && repels(one, own));
  const guess = addsDeviceTolerations(model) ? 'on, since this looks like EKS, GKE or AKS' : 'off, as it is by default';
  return (
    taint &&
    `Whether the API server adds a toleration of the taint ${taint.key}: its plugin ExtendedResourceToleration is taken to be ${guess}.`
  );
}

function volumeDoubt({ name, volumeName, traits }: Claim, isShared: boolean, view: ClusterView): Doubt {
  const storageClass = view.get('StorageClass', traits.className);
  if (isShared && traits.accessModes.join() === 'ReadWriteOnce')
    return `All replicas mount the claim ${name}, which is ReadWriteOnce: only those on one node can start.`;
  if (volumeName?.startsWith(NEW_VOLUME))
    return `Where the volume of claim ${name} is made: StorageClass ${traits.className} does not wait for a pod, and may choose a zone that has no room.`;
  const isTracked = !volumeName && view.get('CSIDriver', storageClass?.provisioner ?? '')?.tracksCapacity;
  return isTracked && `Whether ${storageClass?.provisioner} has the capacity for all the new volumes together.`;
}

function orderDoubts(attempt: Attempt, all: readonly Attempt[], world: World): Doubt[] {
  const { first, waiting, created } = attempt;
  const { affinity, topologySpreadConstraints = [] } = first.pod.unscheduled.spec;
  const followsItself = affinity?.podAffinity?.[REQUIRED]?.some((term) =>
    matchesSelector(term.labelSelector, first.pod.labels),
  );
  const rules = [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
    ...first.pod.footprint.antiAffinity,
  ];
  const isTangled = waiting.length > 0 && new Set(rules.map(({ topologyKey }) => topologyKey)).size > 1;
  const prepared = waiting[0] && all.length > 1 && prepareFit(waiting[0].pod, world.before);
  const isOpen = (name: string): boolean => {
    const info = world.before.nodeInfo(name);
    return !!prepared && !!info && prepared.blockers.length === 0 && prepared.blockersOn(info).length === 0;
  };
  const rivals = prepared ? all.filter((other) => other !== attempt && [...other.nodes].some(isOpen)) : [];
  return [
    created > 1 &&
      (followsItself || isTangled) &&
      'Which nodes the scheduler gives the first replicas, on which the count depends.',
    attempt.workload.kind === 'DaemonSet' &&
      created > 0 &&
      created < attempt.wanted &&
      'Which nodes get the pods that the quota lets in, on which the count depends.',
    rivals.length > 0 &&
      `Which workload gets the room that it shares with ${listed(rivals.map(({ workload }) => workloadPhrase(workload)))}: here DaemonSets do, then the higher priority, then the earlier manifest.`,
  ];
}

export function doubtsAbout(
  attempt: Attempt,
  all: readonly Attempt[],
  world: World,
  context: DiagnosisContext,
): string[] {
  const { first, workload, wanted, waiting } = attempt;
  const { unchecked } = prepareFit(first.pod, world.model);
  const isOwn = ({ name }: Claim): boolean =>
    workload.claimTemplates.some(({ volume }) => name.startsWith(`${volume}-`) || name.endsWith(`-${volume}`));
  const doubts: Doubt[] = [
    ...attempt.unchecked,
    ...admissionDoubts(attempt, context),
    deviceTaintDoubt(attempt, context),
    ...unchecked.filter(({ what }) => what !== 'storage-of-new-nodes' || waiting.length > 0).map(describeUnchecked),
    ...claimsOf(first.pod, world.view).map((claim) => volumeDoubt(claim, wanted > 1 && !isOwn(claim), world.view)),
    ...orderDoubts(attempt, all, world),
  ];
  return doubts.filter((doubt) => typeof doubt === 'string').map(capitalized);
}

/** For a workload that counts on new nodes. `rivals` is how many pods wait for one already. */
export function growthDoubts(context: DiagnosisContext, rivals: number, isKarpenter: boolean): string[] {
  const isSilent = !isKarpenter && !isFresh(pictureOf(context).status?.seenAt, context.now);
  return [
    ...(isSilent ? ['Whether the autoscaler is at work: no fresh status of it is to be seen.'] : []),
    ...(rivals > 0 ? [`The new nodes that ${counted(rivals, 'pod')} already waiting may need.`] : []),
  ];
}
