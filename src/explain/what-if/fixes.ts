// A diagnosis's fixes, as they apply to pods that do not exist yet.

import { OLD_PODS_STEP } from '../causes/too-few-domains.ts';
import type { Diagnosis } from '../diagnose.ts';
import { aimOf, type Fix, inOrderOfAims, type Remedy } from '../fixes/remedy.ts';
import type { Outcome } from './index.ts';
import { manifestPhrase, type Written } from './manifest.ts';
import type { World } from './world.ts';

/** These ask why the autoscaler has not answered a pod that it has never seen, or remake one that was never made. */
const OF_LIVE_PODS = [
  'await-node',
  'await-answer',
  'ask-autoscaler',
  'read-autoscaler-log',
  'renew-pod',
  'replace-old-pod',
];

/** An edit is made in the manifest, and no command touches what is not there yet. */
function inManifest({ remedies, ...fix }: Fix, workload: Written, world: World): Fix {
  const isNew = (word: string): boolean =>
    (['PersistentVolumeClaim', 'ResourceClaim', 'ResourceClaimTemplate', 'DaemonSet'] as const).some((kind) =>
      world.isApplied(kind, word, workload.namespace),
    );
  const firstEdit = remedies.find(({ patchSpec, injector }) => patchSpec && !injector);
  const reworded = (remedy: Remedy): Remedy => {
    const { text, patchSpec, isOwners, commands } = remedy;
    const where = remedy === firstEdit ? `in ${manifestPhrase(workload)}, ` : '';
    return {
      ...remedy,
      text: (lineage) =>
        where + (typeof text === 'string' ? text : text(lineage)).replace(', and recreate the pod', ''),
      // The wording then adds no step to make the pod again.
      inPlace: true,
      commands: (pod, lineage) =>
        (patchSpec || isOwners ? [] : (commands?.(pod, lineage) ?? [])).filter((one) => !one.split(' ').some(isNew)),
    };
  };
  return { ...fix, remedies: remedies.map(reworded) };
}

/** A workload that is new has no running pod whose anti-affinity would outlast the edit. */
function withoutOldPods(remedy: Remedy): Remedy {
  const { type, text } = remedy;
  if (type !== 'soften-affinity' || typeof text !== 'string' || !text.endsWith(OLD_PODS_STEP)) return remedy;
  return { ...remedy, text: text.replace(OLD_PODS_STEP, ''), provisos: [] };
}

export function fixesOf({ attempt, growth }: Outcome, { fixes }: Diagnosis, world: World): Fix[] {
  const isMoot = ({ type, leavers = [] }: Remedy): boolean =>
    OF_LIVE_PODS.includes(type) || leavers.some((pod) => world.isArrival(pod));
  // The growth has counted all the workloads, so its own fixes take the place of any other supply.
  const isSuperseded = (fix: Fix): boolean => growth !== undefined && aimOf(fix) === 'supply';
  const own = fixes
    .filter((fix) => !fix.remedies.some(isMoot) && !isSuperseded(fix))
    .map((fix) => (attempt.old.length > 0 ? fix : { ...fix, remedies: fix.remedies.map(withoutOldPods) }));
  // A limit that suits only the replicas that were tried would be a wrong figure.
  const raises = attempt.tried === attempt.wanted ? (growth?.fixes ?? []) : [];
  return inOrderOfAims([...raises, ...own]).map((fix) => inManifest(fix, attempt.workload, world));
}
