// One workload on its way through admission, the quotas and the scheduler.

import type { V1PodSpec } from '@kubernetes/client-node';
import type { Amounts } from '../../api/quantity.ts';
import { landsOn } from '../../groups/daemons.ts';
import type { Refusal } from '../../messages/refused-creation.ts';
import { RESOURCES } from '../../resources/kinds.ts';
import type { Claim } from '../../resources/persistent-volume-claim.ts';
import type { Pod, UnscheduledPod } from '../../resources/pod.ts';
import { groupsOf } from '../../resources/resource.ts';
import { usesDevices } from '../../scheduler/devices/pod-claims.ts';
import { isIndependent } from '../../scheduler/placement.ts';
import { tooSmallIn } from '../fixes/units.ts';
import { type Family, isStaying } from '../workloads/family.ts';
import { covers, summed, usageOf } from '../workloads/quota-usage.ts';
import { admit } from './admission.ts';
import { claimsOf, createClaim } from './claims.ts';
import { countOf } from './count.ts';
import { limitRefusal } from './limit-ranges.ts';
import type { Manifest, WrittenWorkload } from './manifest.ts';
import { charge, type Excess, excessesOf, type Ledger, roomIn, unspecifiedIn, usageOfClaims } from './quotas.ts';
import { type Mould, ordinalName, podLabelsOf, type Replica, register, replicaOf } from './replicas.ts';
import type { World } from './world.ts';

/** The most pods that Kubernetes supports in a cluster. Under --replicas the workloads share them. */
const MAX_ALIKE = 150_000;
/** Pods that see each other are fitted one by one, and each fit looks at all that came before. */
const MAX_IN_TURN = 2000;

export interface Stage {
  readonly world: World;
  readonly manifest: Manifest;
  readonly ledgers: readonly Ledger[];
  /** The manifests' own claims, until a quota has counted them. */
  readonly uncharged: Set<string>;
  readonly replicas: number | undefined;
  readonly now: number;
}

/** A replica that has been created, and the node that its predecessor is on. */
export interface Created {
  readonly pod: UnscheduledPod;
  readonly home: string | undefined;
  /** It has a volume from before, so it may fit where its siblings do not, or the other way round. */
  readonly hasPast: boolean;
}

export const claimKey = ({ namespace, name }: Pick<Claim, 'namespace' | 'name'>): string => `${namespace}/${name}`;

/** Such a figure fits anywhere, so the count alone would pass it. */
function unitRemarks(spec: V1PodSpec): string[] {
  const slips = tooSmallIn(spec);
  const slip = slips.find(({ field }) => field === 'limits') ?? slips[0];
  if (!slip) return [];
  const [noun, harm] =
    slip.field === 'limits' ? ['limit', 'no container can start'] : ['request', 'next to nothing is reserved'];
  return [`Its memory ${noun} ${slip.written} is under a mebibyte, so ${harm}; ${slip.meant} was probably meant.`];
}

/** Undefined for any other kind. */
function daemonNodesOf(
  { kind, record }: WrittenWorkload,
  { nodeSelector }: V1PodSpec,
  { model }: World,
): string[] | undefined {
  if (kind !== 'DaemonSet' || !record?.template) return undefined;
  const daemonSet = { ...record, template: { ...record.template, nodeSelector } };
  return model.nodes.filter(({ node }) => landsOn(daemonSet, node)).map(({ node }) => node.name);
}

export class Attempt {
  readonly workload: WrittenWorkload;
  readonly mould: Mould;
  readonly first: Replica;
  /** The pods that it replaces. */
  readonly old: readonly Pod[];
  readonly wanted: number;
  /** As many of `wanted` as are tried. */
  readonly tried: number;
  /** Its replicas mean nothing to each other but room. */
  readonly isAlike: boolean;
  readonly ledgers: readonly Ledger[];
  /** Of every replica. */
  readonly refusal: Refusal | 'no-namespace' | undefined;
  readonly remarks: readonly string[];
  readonly unchecked: readonly string[];
  /** What stops the next replica from being created. */
  excesses: readonly Excess[] = [];
  created = 0;
  waiting: Created[] = [];
  readonly nodes = new Set<string>();
  readonly #stage: Stage;
  readonly #homes: readonly (string | undefined)[];
  readonly #isNew: boolean;

  constructor(workload: WrittenWorkload, existing: Family | undefined, stage: Stage) {
    const { world, manifest, now } = stage;
    const { kind, namespace } = workload;
    const labels = podLabelsOf(workload, manifest.workloads.indexOf(workload));
    const { spec, refusal, unchecked } = admit(workload, labels, world);
    const daemonNodes = daemonNodesOf(workload, spec, world);
    const { wanted, remarks } = daemonNodes
      ? { wanted: daemonNodes.length, remarks: [] }
      : countOf(workload, existing, manifest.autoscalers, stage.replicas);
    this.#stage = stage;
    this.#isNew = !existing;
    this.workload = workload;
    this.wanted = wanted;
    this.remarks = [...remarks, ...unitRemarks(workload.spec)];
    this.unchecked = unchecked;
    this.old = existing?.pods.filter(isStaying) ?? [];
    this.mould = { workload, spec, labels, owner: register(workload, labels, wanted, world) };
    this.first = replicaOf(this.mould, 0, world, now);
    const { pod, claims } = this.first;
    // Each of a DaemonSet's pods has a node to itself, so their ports cannot clash.
    const footprint = daemonNodes ? { ...pod.footprint, hostPorts: [] } : pod.footprint;
    this.isAlike = isIndependent({ ...pod, footprint }) && !usesDevices(pod, world.view);
    const share = Math.floor(MAX_ALIKE / (stage.replicas === undefined ? 1 : manifest.workloads.length));
    this.tried = daemonNodes ? wanted : Math.min(wanted, Math.max(this.isAlike ? share : 0, MAX_IN_TURN));
    const hosts = new Map(this.old.map(({ name, nodeName }) => [name, nodeName]));
    this.#homes =
      daemonNodes ??
      (kind === 'StatefulSet'
        ? Array.from({ length: this.old.length }, (_, index) => hosts.get(ordinalName(workload, index)))
        : [...hosts.values()].filter(Boolean));
    this.ledgers = stage.ledgers.filter(({ quota }) => quota.namespace === namespace && covers(quota, spec));
    const ranges = [...world.background.list('LimitRange', namespace)];
    const lacksNamespace =
      !world.view.gap('Namespace') && world.view.count('Namespace') > 0 && !world.view.get('Namespace', namespace);
    this.refusal =
      lacksNamespace && namespace !== 'default' && !existing
        ? 'no-namespace'
        : (refusal ??
          limitRefusal(spec, [...claims, ...this.#unchargedOf(pod)], ranges) ??
          unspecifiedIn(spec, this.ledgers));
  }

  get placed(): number {
    return this.created - this.waiting.length;
  }

  /** Creates replicas until there are `upTo`, or a quota refuses one. */
  create(upTo: number): void {
    const { world, uncharged } = this.#stage;
    while (!this.refusal && this.created < Math.min(upTo, this.tried)) {
      const { replica, usage, isLikeRest } = this.#next();
      const count = Math.min(roomIn(this.ledgers, usage), isLikeRest ? Math.min(upTo, this.tried) - this.created : 1);
      this.excesses = count === 0 ? excessesOf(this.ledgers, usage) : [];
      if (count === 0) return;
      charge(this.ledgers, 'used', usage, count);
      for (const claim of this.#unchargedOf(replica.pod)) uncharged.delete(claimKey(claim));
      for (const claim of replica.claims) createClaim(claim, world);
      const hasPast = replica.claims.length < this.workload.claimTemplates.length;
      for (const end = this.created + count; this.created < end; this.created++)
        this.waiting.push({ pod: replica.pod, home: this.#homes[this.created], hasPast });
    }
  }

  /** Enters in the quotas' books what the replicas that they refused would need. */
  noteRefused(): void {
    if (this.excesses.length === 0) return;
    const next = this.#next();
    const later = this.#next(this.created + 1);
    charge(this.ledgers, 'refused', next.usage, 1);
    charge(this.ledgers, 'refused', later.each, this.wanted - this.created - 1);
  }

  #next(index = this.created): { replica: Replica; each: Amounts; usage: Amounts; isLikeRest: boolean } {
    const { kind, claimTemplates } = this.workload;
    const { world, now } = this.#stage;
    const replica = claimTemplates.length > 0 ? replicaOf(this.mould, index, world, now) : this.first;
    const each = summed([usageOf(this.mould.spec), usageOfClaims(replica.claims)]);
    const counter = `count/${[RESOURCES[kind].plural, ...groupsOf(RESOURCES[kind])].filter(Boolean).join('.')}`;
    const own = index === 0 && this.#isNew && kind !== 'Pod' ? { [counter]: 1 } : {};
    const usage = summed([each, own, usageOfClaims(this.#unchargedOf(replica.pod))]);
    return { replica, each, usage, isLikeRest: index > 0 && claimTemplates.length === 0 };
  }

  #unchargedOf(pod: UnscheduledPod): Claim[] {
    const { world, uncharged } = this.#stage;
    return claimsOf(pod, world.view).filter((claim) => uncharged.has(claimKey(claim)));
  }
}
