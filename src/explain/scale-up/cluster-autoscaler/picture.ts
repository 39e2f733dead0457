// The groups as Cluster Autoscaler sees them at one moment, worked out once for all pods.

import { autoscalerFlags } from '../../../autoscaler/flags.ts';
import { withReportedNodeLimit } from '../../../autoscaler/node-limit.ts';
import { type ScaleUpSettings, scaleUpSettings } from '../../../autoscaler/settings.ts';
import { autoscalerStatus, type FoundStatus, statusConfigMaps, traceIn } from '../../../autoscaler/whereabouts.ts';
import type { ClusterView } from '../../../cluster/view.ts';
import { type AutoscalerGroup, sortedIntoGroups } from '../../../groups/autoscaler-groups.ts';
import type { GroupTemplate } from '../../../groups/group.ts';
import { templateOf } from '../../../groups/template.ts';
import { type Totals, totalsOf } from '../../../groups/totals.ts';
import type { Node } from '../../../resources/node.ts';
import type { Pod } from '../../../resources/pod.ts';
import type { ClusterModel } from '../../../scheduler/model.ts';
import type { NodeInfo } from '../../../scheduler/node-info.ts';
import { newNodeInfo } from '../../../scheduler/placement.ts';
import type { DiagnosisContext } from '../../context.ts';

export interface PicturedGroup {
  readonly group: AutoscalerGroup;
  /** Both are undefined if the node that it would add cannot be seen. */
  readonly template: GroupTemplate | undefined;
  readonly info: NodeInfo | undefined;
}

export interface Picture {
  /** False where nothing but a pod's own events could show that there is an autoscaler. */
  readonly isPresent: boolean;
  readonly status: FoundStatus | undefined;
  readonly settings: ScaleUpSettings;
  readonly groups: readonly PicturedGroup[];
  readonly strays: ReadonlySet<Node>;
  /** What counts against each of the cluster's limits. */
  readonly totals: Totals;
}

interface Sketch extends Omit<PicturedGroup, 'group'> {
  /** The records that it was made from, but for the pods of the node that it is a copy of. */
  readonly sources: readonly unknown[];
  readonly pods: readonly Pod[];
}

/** By the id of the group. Few of hundreds of groups differ from one moment to the next. */
const lastSketches = new WeakMap<ClusterView, ReadonlyMap<string, Sketch>>();

function sketchesOf(
  groups: readonly AutoscalerGroup[],
  { view, model, policy }: DiagnosisContext,
  settings: ScaleUpSettings,
  startedAt: number | undefined,
): PicturedGroup[] {
  const [known, sketches] = [lastSketches.get(view), new Map<string, Sketch>()];
  const common = [
    policy,
    startedAt,
    ...view.autoscalerPods(),
    ...view.list('ClusterAutoscaler'),
    ...view.list('DaemonSet'),
  ];
  const podsLike = (template: GroupTemplate | undefined): readonly Pod[] => view.podsOn(template?.like ?? '');
  const pictured = groups.map((group) => {
    const sources = [group.scalable?.declared, ...group.nodes, ...common];
    let sketch = known?.get(group.id);
    if (!sketch || !areSame(sketch.sources, sources) || !areSame(sketch.pods, podsLike(sketch.template))) {
      const template = templateOf(group, model, settings, startedAt);
      sketch = { template, info: template && newNodeInfo(template), sources, pods: podsLike(template) };
    }
    sketches.set(group.id, sketch);
    return { group, template: sketch.template, info: sketch.info };
  });
  lastSketches.set(view, sketches);
  return pictured;
}

function areSame(left: readonly unknown[], right: readonly unknown[]): boolean {
  return left === right || (left.length === right.length && left.every((item, index) => item === right[index]));
}

function draw(context: DiagnosisContext, status: FoundStatus | undefined): Picture {
  const { view, model, policy, now } = context;
  const settings = withReportedNodeLimit(scaleUpSettings(view, policy), status, view, now);
  const sorted = sortedIntoGroups(view, policy, now);
  const groups = sketchesOf(sorted.groups, context, settings, status?.steadySince);
  const isPresent =
    status !== undefined ||
    statusConfigMaps(view, policy).some(({ namespace }) => traceIn(namespace, view, policy)) ||
    sorted.groups.some(({ scalable }) => scalable?.range) ||
    autoscalerFlags(view, policy).length + view.count('ClusterAutoscaler') > 0;
  const totals = totalsOf(settings.limits, model, groups);
  return { isPresent, status, settings, groups, strays: new Set(sorted.strays), totals };
}

const pictures = new WeakMap<ClusterModel, Picture>();

export function pictureOf(context: DiagnosisContext): Picture {
  const status = autoscalerStatus(context.view, context.policy, context.now);
  const known = pictures.get(context.model);
  // A model outlives a status, which is rewritten in every loop.
  const picture = known && known.status?.allGroups === status?.allGroups ? known : draw(context, status);
  pictures.set(context.model, picture);
  return picture;
}
