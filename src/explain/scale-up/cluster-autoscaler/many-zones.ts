// The autoscaler pictures a group by any one of its nodes, and the cloud picks a new node's zone. So for a pod that
// needs one zone, neither its word nor our trial says what a group in several zones will supply.

import { memoized } from '../../../api/memoized.ts';
import { ZONE } from '../../../api/places.ts';
import type { Node } from '../../../resources/node.ts';
import type { NodeBlocker } from '../../../scheduler/plugins.ts';
import { listed } from '../../../text/words.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { oncePerShape } from '../../once-per-shape.ts';
import { unmetBy } from '../../requirements.ts';
import { sentences } from '../../wording/phrases.ts';
import { supplying } from '../advice.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { type Inquiry, isAtMaximum, type Trial } from './trials.ts';

const ZONE_KEY = /\/zone(-id)?$/;

function isOfZone(blocker: NodeBlocker): boolean {
  if (blocker.code !== 'VolumeNodeAffinity' && blocker.code !== 'NodeAffinity') return blocker.code === 'VolumeZone';
  const unmet = unmetBy(blocker);
  return unmet.length > 0 && unmet.every(({ key }) => ZONE_KEY.test(key));
}

const zonesOf = (nodes: readonly Node[]): string[] =>
  [...new Set(nodes.flatMap(({ labels }) => labels[ZONE] ?? []))].sort();

const zonesIn = memoized(zonesOf);

const spanningGroups = oncePerShape(({ trials }: Inquiry): Trial[] =>
  trials.filter(({ group, blockers }) => !group.fault && zonesIn(group.nodes).length > 1 && blockers?.every(isOfZone)),
);

function answerFor(trial: Trial, { fit }: Inquiry): ScaleUp | undefined {
  const { group, blockers } = trial;
  const zones = zonesIn(group.nodes);
  const elsewhere = zonesOf(fit.nodes.where((miss) => miss.blockers.some(isOfZone)).nodes());
  const suitable = zones.filter((zone) => !elsewhere.includes(zone));
  if (suitable.length === zones.length) return undefined;
  const isThere = suitable.length > 0;
  const text = sentences(
    isThere
      ? `Group ${group.name} spans ${listed(zones)}, and the pod needs ${listed(suitable, 3, 'or')}.`
      : `Group ${group.name} has nodes in ${listed(zones)}, and whether it covers the pod's zone as well cannot be seen.`,
    "The autoscaler judges a group by one sample node, and cannot choose a new node's zone.",
    isAtMaximum(trial) && `The group is also at its maximum of ${group.size.max}.`,
  );
  const split = `give ${isThere ? `zone ${suitable[0]}` : "the pod's zone"} a node group of its own, since the autoscaler needs one group for each zone`;
  const grow = `${isAtMaximum(trial) ? `raise the maximum of ${group.name}, and grow it` : `grow group ${group.name}`} by hand until the cloud puts a node in that zone`;
  const fixes = (): Fix[] => [
    supplying('add-group', split),
    supplying('grow-group', grow, ...(isThere ? [] : ['it covers that zone'])),
  ];
  // With no node there, the zone may be a slip.
  const isSure = isThere || !blockers?.some(({ code }) => code === 'NodeAffinity');
  return isSure ? scaleUp(isThere ? 'StaleTemplate' : 'Mismatch', text, { group, isSupplied: true, fixes }) : undefined;
}

/** `StaleTemplate` where the group is known to reach the pod's zone. */
export function manyZones(inquiry: Inquiry, trials: readonly Trial[]): ScaleUp | undefined {
  const answers = spanningGroups(inquiry)
    .filter((trial) => trials.includes(trial))
    .flatMap((trial) => answerFor(trial, inquiry) ?? []);
  return answers.find(({ reason }) => reason === 'StaleTemplate') ?? answers[0];
}
