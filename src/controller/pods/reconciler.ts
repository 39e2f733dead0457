import { matchesSelector } from '../../api/selectors.ts';
import type { StoreChange } from '../../cluster/store.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { DiagnosisContext } from '../../explain/context.ts';
import { siblingKeyOf } from '../../explain/shape.ts';
import { WorkQueue } from '../../kube/work-queue.ts';
import { needsSameBackground, readBackground } from '../../live/read-background.ts';
import type { AwaitedScaleUp } from '../../report/awaited-scale-up.ts';
import type { PodNote, StuckWorkload } from '../../report/pod-note.ts';
import type { ClusterEvent } from '../../resources/event.ts';
import { DEVICE_KINDS, GROUP_KINDS, type Kind } from '../../resources/kinds.ts';
import { awaitsNode, type Pod, type UnscheduledPod } from '../../resources/pod.ts';
import { usesDevices } from '../../scheduler/devices/pod-claims.ts';
import { affectsFit } from '../../scheduler/model-cache.ts';
import { MINUTE, SECOND } from '../../text/time.ts';
import type { LeaderContext } from '../context.ts';
import { inTurns } from '../in-turns.ts';
import { Pacer } from '../pacer.ts';
import { Diagnoses, type Group } from './diagnoses.ts';
import { isStatusNews, ScaleUpReview } from './scale-up-review.ts';
import { selectsNamespace } from './selection.ts';
import { Supply } from './supply.ts';
import { awaitedScaleUps, type Diagnosed, stuckWorkloads } from './workloads.ts';
import { PodWriter } from './writer.ts';

// Owners and most events are not watched, so they are read again this often while a pod stays stuck.
const BACKGROUND_GOOD_FOR = 5 * MINUTE;
// Time alone turns a pod that fits into one that no scheduler attends to.
const SCHEDULABLE_GOOD_FOR = 15 * SECOND;
const EVENT_COMES_IN = 30 * SECOND;
// A first note waits this long at most for the watches on node groups, or it would soon be taken back.
const GROUPS_AWAITED_FOR = 5 * SECOND;
const WORKERS = 8;
const STORAGE = /Volume|Storage|CSI/;

/** A change in storage or devices bears only on the pods that use some. */
type Part = 'nodes' | 'storage' | 'devices';

function partOf(kind: Kind): Part {
  if (STORAGE.test(kind)) return 'storage';
  // A class can come to stand for a resource, or cease to.
  return DEVICE_KINDS.includes(kind) && kind !== 'DeviceClass' ? 'devices' : 'nodes';
}

function outdatedAt({ sample, note, isPerishable, changedAt = 0 }: Group, view: ClusterView): number {
  if (!sample) return Number.POSITIVE_INFINITY;
  if (note?.cause === 'Schedulable') return sample.readAt + SCHEDULABLE_GOOD_FOR;
  // Karpenter's events and a provisioner's are not watched. They are looked for soon, and less often the longer the answer has stood.
  const awaitsKarpenter = (isPerishable || note?.scaleUp?.state === 'Unknown') && view.count('NodePool') > 0;
  const awaitsEvent = awaitsKarpenter || note?.cause === 'VolumeProvisioning';
  const soon = Math.max(sample.readAt - changedAt, EVENT_COMES_IN);
  return sample.readAt + Math.min(awaitsEvent ? soon : Number.POSITIVE_INFINITY, BACKGROUND_GOOD_FOR);
}

/** Diagnoses each group of pods when its first pod falls due, and again when something that it read has changed. */
export class PodReconciler {
  readonly #context: LeaderContext;
  /** The queue's keys are namespaces, so that the pods of one can share their reads and their fits. */
  readonly #namespaces = new Map<string, Map<string, Group>>();
  readonly #queue: WorkQueue;
  readonly #diagnoses: Diagnoses;
  readonly #pacer: Pacer;
  readonly #writer: PodWriter;
  readonly #supply: Supply;
  readonly #review: ScaleUpReview;
  readonly #startedAt: number;
  readonly #changedAt = { nodes: 0, storage: 0, devices: 0 };

  constructor(context: LeaderContext, judge: DiagnosisContext['judge']) {
    const { clock, logger, store } = context;
    this.#context = context;
    const observer = context.queueObserver('diagnoses');
    this.#queue = new WorkQueue((namespace) => this.#reconcile(namespace), {
      concurrency: WORKERS,
      clock,
      logger,
      observer,
    });
    this.#startedAt = clock.elapsed();
    this.#supply = new Supply(context, () => this.groupsChanged());
    this.#review = new ScaleUpReview(context, this.#supply, {
      groups: () => this.#groups(),
      onLapse: (groups) => this.#outdate(groups),
    });
    this.#diagnoses = new Diagnoses(context, judge, this.#supply, ({ pods, sample, note }, isFirst) => {
      if (note?.scaleUp) this.#review.start();
      for (const pod of pods) this.#writer.review(pod);
      // How long a note holds depends on its cause.
      if (sample && !isFirst) this.#groupToReview(sample.pod);
    });
    this.#pacer = new Pacer(() => this.#diagnoseAgain(), context);
    this.#writer = new PodWriter(context, (pod) => this.#noteFor(pod));
    for (const pod of store.unscheduledPods()) this.#groupToReview(pod).pods.add(pod);
    this.#reviewAnnotated();
  }

  observe(change: StoreChange): void {
    if (change.kind === 'Pod') {
      const { before, after } = change;
      const [left, joined] = [before, after].map((pod) => (pod && awaitsNode(pod) ? pod : undefined));
      if (left) this.#groupToReview(left).pods.delete(left);
      if (joined) this.#groupToReview(joined).pods.add(joined);
      else if (before) this.#writer.forget(before);
      if (left && joined) this.#carryOver(left, joined);
      if (!left !== !joined) this.#recount(left ?? joined);
      if (after?.hasDiagnosisAnnotation) this.#writer.review(after);
    }
    if (change.kind === 'Event') this.#heardOf((change.after ?? change.before)?.about);
    const isNews = this.#namespaces.size > 0 && isStatusNews(change);
    if (isNews) this.clusterChanged();
    if (isNews || GROUP_KINDS.includes(change.kind)) this.#supply.outdate();
    if (change.kind === 'Namespace') this.reviewAll();
    else if (affectsFit(change)) this.clusterChanged(partOf(change.kind));
  }

  clusterChanged(part: Part = 'nodes'): void {
    this.#changedAt[part] = this.#context.clock.elapsed();
    if (this.#namespaces.size > 0) this.#pacer.soon();
  }

  /** For a change in what is known of node groups that no record in the store shows. */
  groupsChanged(): void {
    this.#context.models.invalidate();
    this.clusterChanged();
  }

  /** For a change that may alter which pods are reported at all. */
  reviewAll(): void {
    for (const group of this.#groups()) group.reviewAt = 0;
    for (const namespace of this.#namespaces.keys()) this.#queue.add(namespace);
    this.clusterChanged();
  }

  /** No note outlives its policy, since the new one may reveal less. */
  policyChanged(): void {
    for (const group of this.#groups()) group.note = undefined;
    this.reviewAll();
    this.#reviewAnnotated();
  }

  stuckWorkloads(): StuckWorkload[] {
    return stuckWorkloads(this.#diagnosed(this.#groups()));
  }

  scaleUps(): AwaitedScaleUp[] {
    return awaitedScaleUps(this.#diagnosed(this.#groups().filter(({ note }) => note?.scaleUp)));
  }

  async stop(): Promise<void> {
    this.#pacer.stop();
    this.#review.stop();
    this.#diagnoses.stop();
    await Promise.all([this.#queue.stop(), this.#writer.stop()]);
  }

  #groups(): Group[] {
    return [...this.#namespaces.values()].flatMap((groups) => [...groups.values()]);
  }

  #diagnosed(groups: readonly Group[]): Diagnosed[] {
    return groups.flatMap(({ pods, note }) => (note ? { note, pods: this.#stuck(pods) } : []));
  }

  #outdate(groups: readonly Group[]): void {
    for (const group of groups) group.eventAt = this.#context.clock.elapsed();
    this.#pacer.soon();
  }

  #groupOf(pod: UnscheduledPod): Group | undefined {
    return this.#namespaces.get(pod.namespace)?.get(siblingKeyOf(pod));
  }

  #groupToReview(pod: UnscheduledPod): Group {
    const group = this.#groupOf(pod) ?? { pods: new Set(), reviewAt: 0 };
    const groups = this.#namespaces.get(pod.namespace) ?? new Map();
    this.#namespaces.set(pod.namespace, groups.set(siblingKeyOf(pod), group));
    group.reviewAt = 0;
    this.#queue.add(pod.namespace);
    return group;
  }

  /**
   * When the scheduler's reasons change, every pod that it tries again moves to a new group. That one keeps the old
   * note until it has its own, and reads nothing again.
   */
  #carryOver(before: UnscheduledPod, after: UnscheduledPod): void {
    const [old, group] = [this.#groupToReview(before), this.#groupToReview(after)];
    if (!needsSameBackground(before, after)) return;
    if (old.sample?.pod.uid === after.uid && (group === old || !group.sample))
      group.sample = { ...old.sample, pod: after };
    if (group.note || !old.note) return;
    Object.assign(group, { note: old.note, notedAt: 0 });
    this.#pacer.soon();
  }

  /** How many nodes are needed depends on how many pods wait. */
  #recount(pod: UnscheduledPod | undefined): void {
    const group = pod && this.#groupOf(pod);
    if (group?.note?.scaleUp) this.#outdate([group]);
  }

  /** What the autoscaler says of a pod is part of its diagnosis. */
  #heardOf(about: ClusterEvent['about'] | undefined): void {
    const pod = about?.kind === 'Pod' ? this.#context.store.get('Pod', about.name, about.namespace) : undefined;
    const group = pod && awaitsNode(pod) ? this.#groupOf(pod) : undefined;
    if (group) this.#outdate([group]);
  }

  #reviewAnnotated(): void {
    for (const pod of this.#context.store.list('Pod')) if (pod.hasDiagnosisAnnotation) this.#writer.review(pod);
  }

  /** Never, for a pod that the policy does not select. */
  #dueAt({ namespace, labels, unscheduled }: UnscheduledPod): number {
    const { store, policies } = this.#context;
    const { podSelector, pendingFor } = policies.policy.pods;
    const selected = matchesSelector(podSelector, labels) && selectsNamespace(policies.policy, namespace, store);
    return selected ? (unscheduled.createdAt ?? 0) + pendingFor : Number.POSITIVE_INFINITY;
  }

  #stuck(pods: Iterable<UnscheduledPod>): UnscheduledPod[] {
    const now = this.#context.clock.now();
    return [...pods].filter((pod) => this.#dueAt(pod) <= now);
  }

  #noteFor(pod: Pod): PodNote | 'not-stuck' | undefined {
    if (!awaitsNode(pod) || this.#stuck([pod]).length === 0) return 'not-stuck';
    return this.#groupOf(pod)?.note;
  }

  /** Returns the pod whose background must be read, if the group's is missing or old. */
  #resample(group: Group, now: number): UnscheduledPod | undefined {
    const stuck = this.#stuck(group.pods);
    // The newest pod is the likeliest to stay, since the scheduler serves the oldest first.
    const pod = stuck.find(({ uid }) => uid === group.sample?.pod.uid) ?? stuck.at(-1);
    if (!pod) Object.assign(group, { note: undefined, sample: undefined });
    return group.sample?.pod.uid !== pod?.uid || now >= outdatedAt(group, this.#context.store) ? pod : undefined;
  }

  async #reconcile(namespace: string): Promise<number> {
    const { client, clock, watches, store } = this.#context;
    if (!watches.groupsSettled && clock.elapsed() < this.#startedAt + GROUPS_AWAITED_FOR) return SECOND / 10;
    const groups = this.#namespaces.get(namespace) ?? new Map<string, Group>();
    for (const [key, { pods }] of groups) if (pods.size === 0) groups.delete(key);
    if (groups.size === 0) this.#namespaces.delete(namespace);

    const now = clock.now();
    const due = [...groups.values()].filter(({ reviewAt }) => reviewAt <= now);
    // A change that comes during the work sets `reviewAt` back to 0. If the work fails, they are still due.
    for (const group of due) group.reviewAt = now;
    const resampled = new Map(due.map((group) => [group, this.#resample(group, now)]));
    const pods = [...resampled.values()].filter((pod) => pod !== undefined);
    // A pod that has been refused is likely to fall due.
    if (due.some(({ pods, note }) => !note && [...pods].some(({ unscheduled }) => unscheduled.refusal)))
      await this.#diagnoses.prepare();
    if (this.#diagnoses.canSee && pods.length > 0) {
      const [background] = await Promise.all([
        readBackground(client, namespace, pods, store),
        this.#supply.refresh(pods),
      ]);
      for (const [group, pod] of resampled) if (pod) group.sample = { pod, background, readAt: now };
    }
    await this.#diagnoses.diagnose(due.filter((group) => group.sample && (!group.note || resampled.get(group))));

    await inTurns(clock, due, (group) => {
      for (const pod of group.pods) this.#writer.review(pod);
      if (group.reviewAt !== now) return;
      group.reviewAt = this.#diagnoses.canSee ? outdatedAt(group, this.#context.store) : Number.POSITIVE_INFINITY;
      for (const pod of group.pods)
        if (this.#dueAt(pod) > now) group.reviewAt = Math.min(group.reviewAt, this.#dueAt(pod));
    });
    const nextAt = [...groups.values()].reduce((at, { reviewAt }) => Math.min(at, reviewAt), Number.POSITIVE_INFINITY);
    return nextAt - clock.now();
  }

  async #diagnoseAgain(): Promise<void> {
    const { nodes, storage, devices } = this.#changedAt;
    const changedFor = (pod: UnscheduledPod | undefined): number =>
      Math.max(
        nodes,
        pod?.unscheduled.spec.volumes ? storage : 0,
        pod && usesDevices(pod, this.#context.store) ? devices : 0,
      );
    const isStale = ({ note, notedAt = 0, eventAt = 0, sample }: Group): boolean =>
      note !== undefined && notedAt <= Math.max(eventAt, changedFor(sample?.pod));
    for (const groups of [...this.#namespaces.values()])
      await this.#diagnoses.diagnose([...groups.values()].filter(isStale));
  }
}
