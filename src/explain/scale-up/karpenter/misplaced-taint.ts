// A start-up taint under a pool's `taints`, where Karpenter takes it to stay, and so launches nothing.

import type { Taint } from '../../../resources/node.ts';
import type { NodePool } from '../../../resources/node-pool.ts';
import { counted, listed } from '../../../text/words.ts';
import { type Patch, stillAbsent } from '../../fixes/json-patch.ts';
import { knownLifting } from '../../useless-nodes/startup-keys.ts';
import { patchObject } from '../commands.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import type { Verdict } from './verdict.ts';
import { isReserved, triedOnPool } from './widen-pool.ts';
import { untriedPhrase } from './wording.ts';

const TAINTS = '/spec/template/spec/taints';
const STARTUP_TAINTS = '/spec/template/spec/startupTaints';

/** By its key alone: what one pool declares as a start-up taint may be another's for good. */
function isMisplaced({ key }: Taint): boolean {
  return knownLifting(key) !== undefined;
}

function mended(pool: NodePool): NodePool {
  const startupTaints = [...pool.startupTaints, ...pool.taints.filter(isMisplaced)];
  return { ...pool, taints: pool.taints.filter((taint) => !isMisplaced(taint)), startupTaints };
}

/** From the end, so that each index holds. */
function movePatch({ taints, startupTaints }: NodePool): Patch {
  const emptyList = { op: 'add', path: STARTUP_TAINTS, value: [] } as const;
  const moves = [...taints.entries()]
    .filter(([, taint]) => isMisplaced(taint))
    .reverse()
    .flatMap(
      ([index, { key }]): Patch => [
        { op: 'test', path: `${TAINTS}/${index}/key`, value: key },
        { op: 'move', from: `${TAINTS}/${index}`, path: `${STARTUP_TAINTS}/-` },
      ],
    );
  return startupTaints.length === 0 ? [stillAbsent(emptyList), emptyList, ...moves] : moves;
}

function answerFor(situation: Situation, verdict: Verdict): ScaleUp | undefined {
  const { group } = verdict;
  const { pool, name, size } = group;
  const keys = [...new Set(pool.taints.filter(isMisplaced).map(({ key }) => key))];
  const it = keys.length > 1 ? 'them' : 'it';
  const replaces = size.target > 0 ? `, which replaces its ${counted(size.target, 'node')}` : '';
  const fix = triedOnPool(situation, verdict, mended(pool), {
    type: 'declare-taint',
    aim: 'mend',
    text: `move ${listed(keys)} from taints to startupTaints in NodePool ${name}${replaces}`,
    provisos: [`what lifts ${it} is installed`],
    commands: () => [patchObject(group.object, movePatch(pool))],
  });
  const isSure = keys.map(knownLifting).every((lifting) => lifting?.agent ?? lifting?.lifter);
  const what = `${isSure ? '' : 'by name '}${keys.length > 1 ? 'start-up taints' : 'a start-up taint'}`;
  const text = `NodePool ${name} has ${listed(keys)}, ${what}, under taints and not startupTaints. So Karpenter expects ${it} to stay, and launches nothing for the pod.`;
  return fix && scaleUp('Mismatch', text, { group, isSupplied: true, fixes: () => [fix] });
}

export function misplacedTaint(situation: Situation, verdicts: readonly Verdict[]): ScaleUp | undefined {
  const usable = verdicts.filter(({ group }) => !untriedPhrase(group));
  const closed = usable.find(
    ({ lacks, group }) =>
      lacks.every((lack) => lack.type === 'taint' && isMisplaced(lack.taint)) &&
      (usable.length === 1 || !isReserved(mended(group.pool), situation)),
  );
  return closed && answerFor(situation, closed);
}
