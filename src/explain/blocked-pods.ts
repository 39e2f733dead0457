// The link between a taint and the pods that it keeps Pending.

import { CORDON_TAINT, HARD_TAINT } from '../api/well-known.ts';
import type { ClusterView } from '../cluster/view.ts';
import { decodeMessage } from '../messages/index.ts';
import type { Node, Taint } from '../resources/node.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import type { Unchecked } from '../scheduler/cycle-state.ts';
import { type PreparedFit, prepareFit } from '../scheduler/fit.ts';
import type { ClusterModel } from '../scheduler/model.ts';
import { modelOf } from '../scheduler/model-cache.ts';
import type { NodeInfo } from '../scheduler/node-info.ts';
import { mismatchWith } from '../scheduler/plugins/node-affinity.ts';
import { roomFilter } from '../scheduler/plugins/node-resources-fit.ts';
import { repels } from '../scheduler/plugins/taint-toleration.ts';
import { featuresOf } from '../scheduler/release.ts';
import type { Fit } from './fit.ts';
import { isRepelled } from './misses.ts';
import type { NodeFit } from './node-set.ts';
import { groupSiblings, type Siblings, shapeOf } from './shape.ts';
import { freed, isCordon, isTaint } from './taint-roles.ts';

/** By node name, then by taint key. A node or a key that blocks no pod has no entry. */
export type BlockedPods = Map<string, Map<string, readonly UnscheduledPod[]>>;

/** Whether nothing but one taint and the node's cordon keeps the pod off the node. */
function fitsButFor(key: string, pod: UnscheduledPod, { node, blockers }: NodeFit, model: ClusterModel): boolean {
  // The autoscaler cordons with its hard taint, so that cordon is the taint's doing even where the taint is tolerated.
  const blocks = blockers.some((blocker) => isTaint(blocker, key) || (key === HARD_TAINT && isCordon(blocker)));
  if (!blocks) return false;
  const rest = blockers.filter((blocker) => !isTaint(blocker, key) && !isCordon(blocker));
  const spreads = pod.unscheduled.spec.topologySpreadConstraints ?? [];
  if (!spreads.some(({ nodeTaintsPolicy }) => nodeTaintsPolicy === 'Honor')) return rest.length === 0;
  // Such a spread starts to count the node once its taint is gone, which can turn the answer either way.
  if (rest.some(({ code }) => code !== 'TopologySpread')) return false;
  const after = model.withNode(freed(node, key));
  return prepareFit(pod, after).blockersOn(after.nodeInfo(node.name) as NodeInfo).length === 0;
}

/** The nodes that would take the pod but for one taint whose key is picked, by name. */
export function fitButFor(
  isPicked: (key: string) => boolean,
  pod: UnscheduledPod,
  fit: Fit,
  model: ClusterModel,
): { node: Node; taint: Taint }[] {
  const closed = fit.nodes
    .where(isRepelled)
    .where(({ blockers }) =>
      blockers.every(
        (one) =>
          isCordon(one) ||
          one.code === 'TopologySpread' ||
          (one.code === 'UntoleratedTaint' && isPicked(one.taint.key)),
      ),
    );
  return [...closed].flatMap((miss) => {
    const taint = miss.node.taints.find(({ key }) => isPicked(key) && fitsButFor(key, pod, miss, model));
    return taint ? { node: miss.node, taint } : [];
  });
}

/** Another scheduler counts once it has refused the pod over a taint, as a second profile of kube-scheduler does. */
function isInDoubt({ unscheduled: { refusal } }: UnscheduledPod, { what }: Unchecked): boolean {
  if (what !== 'profile') return false;
  const reasons = refusal ? (decodeMessage(refusal.message)?.reasons ?? []) : [];
  return !reasons.some(({ code }) => code === 'UntoleratedTaint' || code === 'NodeUnschedulable');
}

/** One such pod can close the node to the next, in ways that its room does not show. */
function keepsItsDistance({ footprint, unscheduled }: UnscheduledPod): boolean {
  const spreads = unscheduled.spec.topologySpreadConstraints ?? [];
  return footprint.antiAffinity.length > 0 || spreads.some((one) => one.whenUnsatisfiable === 'DoNotSchedule');
}

/** One taint's node, as it would fill up once that taint was gone. */
interface Vacancy {
  readonly key: string;
  readonly landed: UnscheduledPod[];
  info: NodeInfo;
}

/** Where pods of one shape may still land. Room only shrinks, so a vacancy that refuses one is not tried again. */
interface Prospects {
  readonly prepared: PreparedFit;
  readonly open: Set<Vacancy>;
}

/** Fills each tainted node with Pending pods, as the scheduler would if that one taint went. */
export class BlockedPodsCount {
  readonly #model: ClusterModel;
  readonly #vacancies: readonly Vacancy[];
  readonly #prospects = new Map<string, Prospects | undefined>();

  constructor(model: ClusterModel, nodes: Iterable<Node>) {
    this.#model = model;
    this.#vacancies = [...nodes].flatMap(({ name }) => {
      const info = model.nodeInfo(name);
      if (!info) return [];
      const keys = new Set(
        info.node.taints.filter(({ effect }) => effect !== 'PreferNoSchedule').map(({ key }) => key),
      );
      if (keys.has(HARD_TAINT)) keys.delete(CORDON_TAINT);
      return [...keys].map((key) => ({ key, landed: [], info }));
    });
  }

  /** What to `add`, in the order of the scheduler's queue. */
  queue(): Siblings[] {
    const pods = this.#vacancies.length > 0 ? [...this.#model.view.unscheduledPods()] : [];
    const createdAt = ({ unscheduled }: UnscheduledPod): number => unscheduled.createdAt ?? 0;
    return groupSiblings(
      pods.sort((a, b) => b.footprint.priority - a.footprint.priority || createdAt(a) - createdAt(b)),
    );
  }

  add(pods: Siblings): void {
    const [pod] = pods;
    const shape = shapeOf(pod, this.#model);
    if (!this.#prospects.has(shape)) this.#prospects.set(shape, this.#prospectsOf(pod));
    const prospects = this.#prospects.get(shape);
    if (!prospects || prospects.prepared.unchecked.some((one) => isInDoubt(pod, one))) return;
    const { prepared, open } = prospects;
    for (const vacancy of open) if (!pods.every((one) => this.#land(one, vacancy, prepared))) open.delete(vacancy);
    if (open.size === 0) this.#prospects.set(shape, undefined);
  }

  result(): BlockedPods {
    const blocked: BlockedPods = new Map();
    for (const { info, key, landed } of this.#vacancies)
      if (landed.length > 0) blocked.set(info.node.name, (blocked.get(info.node.name) ?? new Map()).set(key, landed));
    return blocked;
  }

  /** A fit looks at every node, so the many pods that no vacancy would take are sifted out first. */
  #prospectsOf(pod: UnscheduledPod): Prospects | undefined {
    const { spec } = pod.unscheduled;
    const [mismatchOf, checkRoom] = [mismatchWith(spec), roomFilter(spec, featuresOf(this.#model.view))];
    const roomy = this.#vacancies.filter(({ key, info }) => {
      const shortages: Parameters<typeof checkRoom>[1] = [];
      checkRoom(info, shortages);
      const { cordoned, taints } = info.node;
      const isClosed = cordoned || taints.some((taint) => taint.key === key && repels(taint, spec.tolerations));
      return shortages.length === 0 && isClosed && !mismatchOf(info);
    });
    // The pods that land are not charged for their devices.
    if (roomy.length === 0 || spec.resourceClaims?.length) return undefined;
    const prepared = prepareFit(pod, this.#model);
    const open = prepared.blockers.length === 0 ? roomy.filter((vacancy) => this.#takes(pod, vacancy, prepared)) : [];
    const isStuck = open.length > 0 && this.#model.nodes.every((info) => prepared.blockersOn(info).length > 0);
    return isStuck ? { prepared, open: new Set(open) } : undefined;
  }

  #takes(pod: UnscheduledPod, { key, landed, info }: Vacancy, prepared: PreparedFit): boolean {
    if (keepsItsDistance(pod) && landed.some(keepsItsDistance)) return false;
    return fitsButFor(key, pod, { node: info.node, blockers: prepared.blockersOn(info) }, this.#model);
  }

  #land(pod: UnscheduledPod, vacancy: Vacancy, prepared: PreparedFit): boolean {
    const { landed, info } = vacancy;
    if (!this.#takes(pod, vacancy, prepared)) return false;
    landed.push(pod);
    vacancy.info = info.withPod(pod);
    return true;
  }
}

/** For each of the nodes' taints, the unscheduled pods that would land there if it and the cordon went. */
export function blockedPods(view: ClusterView, nodes: Iterable<Node>): BlockedPods {
  const count = new BlockedPodsCount(modelOf(view), nodes);
  for (const pods of count.queue()) count.add(pods);
  return count.result();
}
