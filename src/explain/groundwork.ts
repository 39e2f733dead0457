// What every diagnosis needs, whatever its pod. Each part is slow the first time, and is only mended after that.

import { emptyingNodes } from './leavers.ts';
import { type Ground, pictureOf } from './scale-up/cluster-autoscaler/picture.ts';
import { karpenterAilments } from './scale-up/karpenter/outage.ts';

/** Done ahead and one at a time, these spare the first diagnosis a long stall. */
export const GROUNDWORK: readonly ((ground: Ground) => unknown)[] = [
  ({ model }) => model.shunnedValues(),
  ({ model }) => emptyingNodes(model),
  ({ model }) => karpenterAilments(model),
  pictureOf,
];
