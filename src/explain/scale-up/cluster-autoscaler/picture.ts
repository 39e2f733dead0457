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
import { SECOND } from '../../../text/time.ts';
import type { DiagnosisContext } from '../../context.ts';

/** All that is the same for every pod. */
export type Ground = Pick<DiagnosisContext, 'view' | 'model' | 'policy' | 'now'>;

export interface PicturedGroup {
  readonly group: AutoscalerGroup;
  /** Undefined if the node that it would add cannot be seen. */
  readonly template: GroupTemplate | undefined;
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

interface Sketch extends PicturedGroup {
  /** Those of the node that it is a copy of. */
  readonly pods: readonly Pod[];
}

interface Sketches {
  /** The records that bear on every group. */
  readonly common: readonly unknown[];
  readonly byId: ReadonlyMap<string, Sketch>;
}

/** Few of hundreds of groups differ from one moment to the next. */
const lastSketches = new WeakMap<ClusterView, Sketches>();

function sketchesOf(
  groups: readonly AutoscalerGroup[],
  { view, model, policy }: Ground,
  settings: ScaleUpSettings,
  startedAt: number | undefined,
): PicturedGroup[] {
  const common = [
    policy,
    startedAt,
    ...view.autoscalerPods(),
    ...view.list('ClusterAutoscaler'),
    ...view.list('DaemonSet'),
  ];
  const last = lastSketches.get(view);
  const known = last && areSame(last.common, common) ? last.byId : undefined;
  const podsLike = (template: GroupTemplate | undefined): readonly Pod[] => view.podsOn(template?.like ?? '');
  const holdsFor = (group: AutoscalerGroup, sketch: Sketch): boolean =>
    sketch.group.scalable?.declared === group.scalable?.declared &&
    areSame(sketch.group.nodes, group.nodes) &&
    areSame(sketch.pods, podsLike(sketch.template));
  const sketches = groups.map((group): Sketch => {
    const sketch = known?.get(group.id);
    const template =
      sketch && holdsFor(group, sketch) ? sketch.template : templateOf(group, model, settings, startedAt);
    return { group, template, pods: podsLike(template) };
  });
  lastSketches.set(view, { common, byId: new Map(sketches.map((sketch) => [sketch.group.id, sketch])) });
  return sketches;
}

function areSame(left: readonly unknown[], right: readonly unknown[]): boolean {
  return left === right || (left.length === right.length && left.every((item, index) => item === right[index]));
}

function draw(context: Ground, status: FoundStatus | undefined): Picture {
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

/** It also rests on the time and on events, and in a still cluster one model lasts for minutes. */
const STANDS_FOR = 5 * SECOND;

const pictures = new WeakMap<ClusterModel, Pick<Ground, 'policy' | 'now'> & { readonly picture: Picture }>();

export function pictureOf(context: Ground): Picture {
  const { view, model, policy, now } = context;
  const [status, known] = [autoscalerStatus(view, policy, now), pictures.get(model)];
  // A model outlives a status, which is rewritten in every loop. Each has its own `countedGroups`.
  const isOfStatus = known?.picture.status?.countedGroups === status?.countedGroups;
  if (isOfStatus && known?.policy === policy && now - known.now < STANDS_FOR) return known.picture;
  const picture = draw(context, status);
  pictures.set(model, { picture, policy, now });
  return picture;
}
