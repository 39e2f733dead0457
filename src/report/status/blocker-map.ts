// What keeps one pod off each node, in a form small enough to keep for thousands of pods.

import { wordingOf } from '../../explain/causes/index.ts';
import { type Diagnosis, oncePerLikeness } from '../../explain/diagnose.ts';
import { obstaclesOn } from '../../explain/misses.ts';
import { signatureOf } from '../../explain/nearness.ts';

export interface BlockerMap {
  /** Each set of obstacles that some node has, the nearest to taking the pod first. An empty one takes it. */
  readonly legend: readonly (readonly string[])[];
  /** For each node, in the order of their names, its place in the legend. */
  readonly cells: Uint16Array;
}

export const blockerMapOf = oncePerLikeness((diagnosis: Diagnosis): BlockerMap => {
  const { nodes } = diagnosis.fit;
  const { labelsOf } = wordingOf(diagnosis, false);
  const alike = nodes.nearestFirst().split(signatureOf);
  const cells = new Uint16Array(nodes.size);
  for (const [place, some] of alike.entries()) for (const position of some.positions()) cells[position] = place;
  return { legend: alike.map(({ first }) => labelsOf(obstaclesOn(first))), cells };
});
