// Selectors that narrowly miss a label that a NodePool, or Karpenter itself, would set.

import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import {
  CAPACITY_TYPE,
  CAPACITY_TYPES,
  canonicalKey,
  type LabelSets,
  valuesListedFor,
  WELL_KNOWN,
} from '../../../groups/karpenter/labels.ts';
import { between } from '../../../messages/scan.ts';
import { isNearMiss, lastPartOf } from '../../fixes/spelling.ts';
import { meets, type Requirement } from '../../requirements.ts';
import type { Situation } from '../scale-up.ts';
import { knownPools } from './pools.ts';
import type { Word } from './word.ts';

/** The pool's label before Karpenter 0.32. */
const PROVISIONER_LABEL = 'karpenter.sh/provisioner-name';

/** The key that was probably meant: one that differs in its prefix, or by a slip of the keyboard. */
export function likelyKey(key: string, known: Iterable<string>): string | undefined {
  if (key === PROVISIONER_LABEL) return NODE_POOL_LABEL;
  const keys = [...WELL_KNOWN, ...known];
  if (keys.includes(canonicalKey(key))) return undefined;
  return keys.find((other) => isNearMiss(lastPartOf(key), lastPartOf(other)));
}

function isOnOffer(requirement: Requirement, { context: { model } }: Situation): boolean {
  const { key, values } = requirement;
  return model.derive(
    `on offer ${JSON.stringify(requirement)}`,
    () =>
      knownPools(model).some(({ labels }) => valuesListedFor(key, labels).some((value) => values.includes(value))) ||
      model.nodes.some(({ node }) => meets(node, requirement)),
  );
}

/** What was evidently meant, on a pool with these labels. Undefined if the requirement is no slip. */
export function meantBy(
  requirement: Requirement,
  offer: LabelSets,
  situation: Situation,
  { refusal = [] }: Word,
): Requirement | undefined {
  const { list, key: written, operator } = requirement;
  if (operator !== 'In' || list === 'matchFields') return undefined;
  // Karpenter's hints are loose, so they count only as keys that it knows.
  const hints = refusal.flatMap(({ clause }) => between(clause, '(typo of "', '"?)') ?? []);
  const key = likelyKey(written, [...offer.keys(), ...hints]) ?? written;
  const known = key === CAPACITY_TYPE ? CAPACITY_TYPES : valuesListedFor(key, offer);
  const values = requirement.values.map((value) =>
    known.includes(value) ? value : (known.find((other) => isNearMiss(value, other)) ?? value),
  );
  const meant = { ...requirement, key, values };
  const isKnown = values.some((value) => known.includes(value));
  if (key === written && values.join() === requirement.values.join()) return undefined;
  if (isOnOffer(requirement, situation)) return undefined;
  // A bare word such as "region" may well be the user's own label.
  return isKnown || (written.includes('/') && hints.includes(key)) || isOnOffer(meant, situation) ? meant : undefined;
}
