// A slip in the pod that keeps a group from adding a node for it. The group may have no node to try the fix on.

import { prepareFit } from '../../scheduler/fit.ts';
import { newNodeInfo, place } from '../../scheduler/placement.ts';
import { causeOf } from '../causes/index.ts';
import type { Facts } from '../context.ts';
import { obstaclesOn } from '../misses.ts';
import type { NodeFit } from '../node-set.ts';
import { waitingReplicas } from '../waiting.ts';
import { type Prospect, prospectsOf } from './prospects.ts';
import { editorOf, placedAfter, trialKeyOf } from './reach.ts';
import { applyEdits, type Fix, type Remedy } from './remedy.ts';

/** The corrections of the pod's own slips that bear on this node. */
export function slipsOn(miss: NodeFit, facts: Facts): Remedy[] {
  const isSlip = (remedy: Remedy | false): remedy is Remedy => remedy && remedy.aim === 'correct-slip';
  return obstaclesOn(miss).flatMap((blocker) => {
    const [best = false] = causeOf(blocker).options(blocker, miss.node, facts);
    return [best].flat().filter(isSlip);
  });
}

interface Opening extends Prospect {
  /** With these corrected, a new node of the group takes the pod. */
  readonly slips: readonly Remedy[];
}

function openingOf(prospect: Prospect, facts: Facts): Opening | undefined {
  const { pod, fit, context } = facts;
  const info = newNodeInfo(prospect.template);
  const slips = slipsOn({ node: info.node, blockers: fit.blockersOn(info) }, facts);
  const spec = slips.length > 0 && applyEdits(pod.unscheduled.spec, slips)?.spec;
  return spec && prepareFit(pod, context.model, spec).blockersOn(info).length === 0
    ? { ...prospect, slips }
    : undefined;
}

function fixThrough({ group, template, most, slips }: Opening, { pod, context }: Facts): Fix | undefined {
  const { model } = context;
  const pods = waitingReplicas(pod, context);
  // Today's nodes take them all, and the search among those says so.
  if (pods.length > 1 && placedAfter(slips, pods, model).placed === pods.length) return undefined;
  const name = `${group.pool ? 'NodePool' : 'group'} ${group.name}`;
  const trial = JSON.stringify([trialKeyOf(pods, model), name, most, slips.map(({ text }) => text)]);
  const { placed, added, isExact } = model.derive(`slips through a group ${trial}`, () =>
    place(pods, model, { specOf: editorOf(slips), supplies: [{ template, most: most || pods.length }] }),
  );
  if (!added[0]) return undefined;
  const raise: Remedy = {
    type: 'raise-limit',
    aim: 'supply',
    text: `raise the limit of ${name}, which it has reached`,
  };
  return {
    remedies: most > 0 ? slips : [raise, ...slips],
    node: undefined,
    reach: { places: placed, of: pods.length, isExact: isExact && !group.pool },
    sequel: `A new node of ${name} would then take the pod${group.pool ? ', if the catalogue has an instance type that fits' : ''}.`,
  };
}

/** Through a group that has room to grow, if there is one. */
export function slipThroughGroup(facts: Facts): Fix | undefined {
  const usable = prospectsOf(facts).filter(({ group }) => group.fault?.type !== 'unusable' && !group.pool?.replicas);
  for (const prospect of usable.sort((a, b) => Math.sign(b.most) - Math.sign(a.most))) {
    const opening = openingOf(prospect, facts);
    // If this group need add no node, neither need any other, and there may be hundreds.
    if (opening) return fixThrough(opening, facts);
  }
  return undefined;
}
