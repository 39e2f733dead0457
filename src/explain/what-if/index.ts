// Applies manifests to a model of the cluster, and says what would become of each workload.

import type { ClusterView } from '../../cluster/view.ts';
import type { Policy } from '../../policy/schema.ts';
import type { RecordOf } from '../../resources/kinds.ts';
import type { LimitRange } from '../../resources/limit-range.ts';
import type { Claim } from '../../resources/persistent-volume-claim.ts';
import { isFinished, type UnscheduledPod, withSpec } from '../../resources/pod.ts';
import { place } from '../../scheduler/placement.ts';
import type { DiagnosisContext } from '../context.ts';
import { Diagnoser, type Diagnosis } from '../diagnose.ts';
import type { Account } from '../fixes/advice.ts';
import { type Family, familiesIn, familyKey } from '../workloads/family.ts';
import { pinnedTo } from './admission.ts';
import { Attempt, claimKey } from './attempt.ts';
import { createClaim, withDefaultClass } from './claims.ts';
import { doubtsAbout, growthDoubts } from './doubts.ts';
import { type Growth, Growths } from './growth.ts';
import { completedRange } from './limit-ranges.ts';
import type { Manifest, WrittenObject, WrittenWorkload } from './manifest.ts';
import { openLedger } from './quotas.ts';
import { refusalOf } from './refusals.ts';
import { settleAll } from './settle.ts';
import { surgeOf } from './surge.ts';
import { World } from './world.ts';

export interface Cluster extends Pick<DiagnosisContext, 'now' | 'live' | 'judge'> {
  readonly view: ClusterView;
  /** The workloads of the manifests' namespaces, and what admission reads. For a dump it is the view itself. */
  readonly background: ClusterView;
  readonly policy: Policy;
}

export interface Outcome {
  readonly attempt: Attempt;
  /** Of the first replica that would be created and get no node. */
  readonly diagnosis: Diagnosis | undefined;
  readonly growth: Growth | undefined;
  /** Why some replicas would not be created, and for how many of those today's nodes have room. */
  readonly refusal: (Account & { readonly room: number | undefined }) | undefined;
  readonly surge: Account | undefined;
  readonly unchecked: readonly string[];
}

function existingOf(
  workloads: readonly WrittenWorkload[],
  { view, background }: Cluster,
): Map<WrittenWorkload, Family> {
  const namespaces = [...new Set(workloads.map(({ namespace }) => namespace))];
  const families = new Map(namespaces.flatMap((namespace) => [...familiesIn(view, background, namespace)]));
  const found = workloads.flatMap((workload): [WrittenWorkload, Family][] => {
    const { kind, name, namespace, isNameGenerated } = workload;
    const pod = kind === 'Pod' ? view.get('Pod', name, namespace) : undefined;
    const family =
      pod && !isFinished(pod)
        ? { kind, name, namespace, head: undefined, children: [], pods: [pod] }
        : families.get(familyKey(namespace, workload));
    return family && !isNameGenerated ? [[workload, family]] : [];
  });
  return new Map(found);
}

/** Returns the keys of the claims that are new. */
function applyObjects({ objects }: Manifest, world: World): Set<string> {
  const claims: Claim[] = [];
  // A claim needs the classes and the volumes that come with it.
  const isClaim = ({ kind }: WrittenObject): boolean => kind === 'PersistentVolumeClaim';
  const claimsLast = [...objects.filter((one) => !isClaim(one)), ...objects.filter(isClaim)];
  for (const { kind, name, namespace, record, takesDefaultClass } of claimsLast) {
    const known = world.view.get(kind, name, namespace);
    const written = { ...record, namespace };
    // These keep their binding when they are applied again.
    if (known && /^(PersistentVolume|ResourceClaim$)/.test(kind)) continue;
    if (kind === 'PersistentVolumeClaim') {
      const claim = takesDefaultClass ? withDefaultClass(written as Claim, world.view) : (written as Claim);
      claims.push(claim);
      createClaim(claim, world);
    } else if (kind === 'LimitRange') world.apply(kind, completedRange(written as LimitRange));
    else if (kind === 'Namespace') world.apply(kind, mergedNamespace(written as RecordOf<'Namespace'>, world.view));
    else world.apply(kind, written);
  }
  return new Set(claims.map(claimKey));
}

function mergedNamespace(written: RecordOf<'Namespace'>, view: ClusterView): RecordOf<'Namespace'> {
  const known = view.get('Namespace', written.name);
  return {
    ...written,
    labels: { ...known?.labels, ...written.labels },
    defaultSelectors: { ...known?.defaultSelectors, ...written.defaultSelectors },
  };
}

/** Each of a DaemonSet's is for a node of its own, so the first stands for all. */
function waitingPodsOf({ workload, waiting }: Attempt): UnscheduledPod[] {
  const [first] = waiting;
  if (workload.kind !== 'DaemonSet' || !first) return waiting.map(({ pod }) => pod);
  return [withSpec(first.pod, pinnedTo(first.home ?? '', first.pod.unscheduled.spec))];
}

function roomForRefused({ first, tried, created, waiting, workload }: Attempt, { model }: World): number | undefined {
  if (workload.kind === 'DaemonSet' || first.pod.footprint.volumes.length > 0) return undefined;
  return waiting.length > 0 ? 0 : place(Array(tried - created).fill(first.pod), model).placed;
}

/** `replicas` stands in for each workload's own count. The outcomes are in the order of the manifests. */
export function whatIf(manifest: Manifest, cluster: Cluster, replicas?: number): { world: World; outcomes: Outcome[] } {
  const { view, background, now } = cluster;
  const existing = existingOf(manifest.workloads, cluster);
  const replaced = [...existing.values()].flatMap(({ pods }) => pods);
  const world = new World(view, background, replaced);
  const rivals = [...world.view.unscheduledPods()].length;
  const uncharged = applyObjects(manifest, world);
  const ledgers = [...new Set(manifest.workloads.map(({ namespace }) => namespace))]
    .flatMap((namespace) => [...world.background.list('ResourceQuota', namespace)])
    .map((quota) => openLedger(quota, replaced, view, background));
  const stage = { world, manifest, ledgers, uncharged, replicas, now };
  const attempts = manifest.workloads.map((workload) => new Attempt(workload, existing.get(workload), stage));

  // What a workload has of a quota today is not another's to take.
  for (const attempt of attempts) attempt.create(attempt.old.length);
  for (const attempt of attempts) attempt.create(attempt.wanted);
  for (const attempt of attempts) attempt.noteRefused();
  const byPriority = attempts.toSorted((a, b) => b.first.pod.footprint.priority - a.first.pod.footprint.priority);
  settleAll(byPriority, world);

  const waiting = new Map(byPriority.map((attempt) => [attempt, waitingPodsOf(attempt)]));
  world.leaveWaiting([...waiting.values()].flat());
  const context = { ...cluster, view: world.view, background: world.background, model: world.model };
  const diagnoser = new Diagnoser(context);
  const growths = new Growths(world.model);
  const stuck = new Map(
    [...waiting].map(([attempt, pods]) => {
      const diagnosis = pods[0] && diagnoser.diagnose(pods[0], world.background);
      return [attempt, { diagnosis, grow: diagnosis && growths.add(pods, diagnosis) }];
    }),
  );
  const outcomes = attempts.map((attempt) => {
    const { diagnosis, grow } = stuck.get(attempt) ?? {};
    const refusal = refusalOf(attempt, world);
    return {
      attempt,
      diagnosis,
      growth: grow?.(),
      refusal: refusal && { ...refusal, room: roomForRefused(attempt, world) },
      surge: surgeOf(attempt, world),
      unchecked: [
        ...doubtsAbout(attempt, attempts, world, context),
        ...(grow ? growthDoubts(context, rivals, diagnosis?.scaleUp?.group?.pool !== undefined) : []),
      ],
    };
  });
  return { world, outcomes };
}
