// Evidence as lines under topics, which is the form that both the text and the JSON give it in.

import { groupBy } from '../../api/group-by.ts';
import { formatAmount } from '../../explain/amounts.ts';
import { figuresOf, freeOf } from '../../explain/causes/insufficient-resource/shortage.ts';
import type { Evidence, GroupTable, RoomTable, SpreadTable } from '../../explain/evidence/evidence.ts';
import { amountPhrase, amountsPhrase, numeral, selectorPhrase, sentences } from '../../explain/wording/phrases.ts';
import { counted, listed } from '../../text/words.ts';

export const ALL_NODES_HINT = '; --all-nodes shows each';

const MAX_GROUPS = 4;
const LINE_WIDTH = 72;
/** With longer names, each sum would take two lines. */
const SHORT_NAME = 20;

function totalLine({ resource, requested, bounded, total: { nodes, free, mostOnOne } }: RoomTable): string {
  if (mostOnOne >= requested) return `Some nodes have enough ${resource} free, but lack something else.`;
  const figure = resource === 'cpu' && free > 10_000 ? free - (free % 1000) : free;
  const together = `${counted(nodes, 'node')} have ${bounded ? 'at most ' : ''}${amountPhrase(resource, figure, Math.floor)} free in all`;
  return free >= requested ? `Fragmented: the ${together}, but not on one.` : `Simply full: the ${together}.`;
}

function* roomLines(table: RoomTable): Iterable<string> {
  const { resource, bounded, nearest, sums, holders, total } = table;
  for (const { node, shortage } of nearest.length <= SHORT_NAME ? sums : sums.slice(0, 1)) {
    if (!shortage) continue;
    const { allocatable, used, free, short } = figuresOf(shortage);
    const left = freeOf(shortage) === 0 ? 'none' : `${bounded ? 'at most ' : ''}${free}`;
    yield `${node}: ${allocatable} allocatable - ${used} requested = ${left} free, ${short} short`;
  }
  const shares = holders.map(({ name, amount, terminating }) => {
    const figure = formatAmount(resource, amount);
    return `${name} (${/\d$/.test(figure) ? `${figure} ${resource}` : figure}${terminating ? ', terminating' : ''})`;
  });
  if (shares.length > 0) yield `Largest requests on ${nearest}: ${shares.join(', ')}`;
  if (total.nodes > 1) yield totalLine(table);
  yield 'The scheduler adds up requests. What pods really use (kubectl top) does not count.';
}

function spreadLine({ constraint, selector, required, skew, tally, nodes, absentKeys }: SpreadTable): string {
  const { topologyKey, maxSkew, minDomains } = constraint;
  const { total, unlabelled, ruledOut } = nodes;
  const terms = [
    `maxSkew ${maxSkew}`,
    minDomains && `minDomains ${minDomains}`,
    `selector ${selectorPhrase(selector)}`,
  ];
  const state = ruledOut === 0 ? 'met' : `rules out ${counted(ruledOut, 'node')}`;
  const named = tally.flatMap(({ pods, names }) => names.map((name) => `${name || '""'}=${pods}`));
  const summed = tally.map(({ pods, domains }) => `${pods} in ${counted(domains, 'domain')}`);
  const why = absentKeys.length > 0 ? `nodes without ${listed(absentKeys)} are skipped` : 'no node is eligible';
  return sentences(
    `${topologyKey} (${terms.filter(Boolean).join(', ')}): ${required ? state : 'only preferred'}.`,
    tally.length > 0 && `Pods now: ${named.join(', ') || listed(summed, 4)}; skew ${skew}.`,
    tally.length === 0 && unlabelled < total && `No pods are counted, because ${why}.`,
    unlabelled === total && 'No node has this label.',
    unlabelled > 0 && unlabelled < total && `The label is missing from ${counted(unlabelled, 'node')}.`,
  );
}

/** As many names as the line has room for. A group of one, and the leading group, always get one. */
function groupText({ size, obstacles, names }: GroupTable['groups'][number], isLeading: boolean): string {
  const label = obstacles.join('; ') || 'no obstacle';
  const lines = [3, 2, 1].map((most) => `${label} (${names.slice(0, most).join(', ')}${size > most ? ', ...' : ''})`);
  const fallback = isLeading || size === 1 ? lines.at(-1) : undefined;
  return lines.find((line) => line.length <= LINE_WIDTH) ?? fallback ?? label;
}

function* groupLines({ total, groups, otherPools: { size, mismatch, taints } }: GroupTable): Iterable<string> {
  const row = (count: number, text: string): string => `${numeral(count)} of ${numeral(total)}: ${text}`;
  const shown = groups.length > MAX_GROUPS ? groups.slice(0, MAX_GROUPS - 1) : groups;
  yield* shown.map((group, index) => row(group.size, groupText(group, index === 0)));
  const hidden = groups.slice(shown.length);
  const rest = hidden.reduce((sum, group) => sum + group.size, 0);
  if (rest > 0) yield row(rest, `blocked in ${counted(hidden.length, 'other way')}${ALL_NODES_HINT}`);
  const reasons = [mismatch, taints.length > 0 && `tainted ${listed(taints, 2, 'or')}`].filter(Boolean);
  if (size > 0) yield row(size, `not meant for this pod (${reasons.join(', or ')})`);
}

function linesOf(evidence: Evidence): string[] {
  switch (evidence.type) {
    case 'remark':
      return [evidence.text];
    case 'requests': {
      const { requests, room } = evidence;
      return [
        `${amountsPhrase(requests)}${room ? `; ${room.node} has room for ${counted(room.pods, 'such pod')}` : ''}`,
      ];
    }
    case 'node':
      return [`${evidence.name} ${evidence.obstacles.join('; it also ') || 'puts no obstacle in its way'}`];
    case 'room':
      return [...roomLines(evidence)];
    case 'spread':
      return [spreadLine(evidence)];
    case 'node-groups':
      return [...groupLines(evidence)];
  }
}

function headingOf(evidence: Evidence): string {
  if (evidence.type === 'room' && evidence.resource === 'cpu') return 'CPU';
  return evidence.type === 'room' && evidence.resource === 'memory' ? 'Memory' : evidence.topic;
}

export function evidenceText(evidence: readonly Evidence[]): { topic: string; lines: string[] }[] {
  const topics = Array.from(groupBy(evidence, headingOf), ([topic, all]) => ({ topic, lines: all.flatMap(linesOf) }));
  return topics.filter(({ lines }) => lines.length > 0);
}
