// All that the page shows, already in words.

import { deflateRawSync } from 'node:zlib';
import { qualifiedName } from '../../../api/identity.ts';
import { amountsPhrase } from '../../../explain/wording/phrases.ts';
import type { ClusterModel } from '../../../scheduler/model.ts';
import { counted } from '../../../text/words.ts';
import type { ReportContext } from '../../basis.ts';
import type { FixReport } from '../../pod.ts';
import type { BlockerMap } from '../../status/blocker-map.ts';
import type { HeldWorkload } from '../../status/root-causes.ts';
import type { StatusReport } from '../../status/status.ts';
import { evidenceText } from '../evidence-text.ts';
import { explainCommand, type Fact, factsOf, type Item, sectionsOf } from './outline.ts';
import { commandRows, type PageGroup, pageGroupsOf, type Row } from './page-nodes.ts';

export interface PageWorkload {
  readonly name: string;
  readonly title: string;
  readonly rows: readonly Row[];
  /** Its place in `maps`. Null if no node is to blame, or the page had no room for it. */
  readonly map: number | null;
}

export interface PageItem extends Omit<Item, 'workloads' | 'more'> {
  readonly workloads: readonly PageWorkload[];
}

export interface PageMap extends Pick<BlockerMap, 'legend'> {
  /** Deflated, in base64, so that only the map that is chosen is unpacked. Each cell is two bytes, the low one first. */
  readonly cells: string;
}

export interface PageData {
  readonly headline: string;
  readonly facts: readonly Fact[];
  readonly sections: readonly { readonly title: string; readonly items: readonly PageItem[] }[];
  readonly groups: readonly PageGroup[];
  readonly maps: readonly PageMap[];
}

/** In characters. It keeps the page small enough to attach to a ticket. */
const ROOM_FOR_MAPS = 2_000_000;

function packed({ legend, cells }: BlockerMap): PageMap {
  const bytes = Buffer.alloc(2 * cells.length);
  for (const [index, cell] of cells.entries()) bytes.writeUInt16LE(cell, 2 * index);
  return { legend, cells: deflateRawSync(bytes).toString('base64') };
}

/** Keeps each map once, until there is no room left. */
class Atlas {
  readonly maps: PageMap[] = [];
  readonly #places = new Map<string, number>();
  #room = ROOM_FOR_MAPS;

  placeOf(blockers: BlockerMap): number | null {
    const map = packed(blockers);
    const key = JSON.stringify(map);
    if (!this.#places.has(key) && key.length <= this.#room) {
      this.#room -= key.length;
      this.#places.set(key, this.maps.push(map) - 1);
    }
    return this.#places.get(key) ?? null;
  }
}

function fixRows({ text, checks, commands }: FixReport, index: number): Row[] {
  const label = index === 0 ? 'Fix' : 'Or';
  return checks.length > 0
    ? [{ label, lines: [text] }, ...commandRows(checks, commands)]
    : [{ label, lines: [text], commands }];
}

/** The summary and the first fix of one that `isAlone` in its item stand just above it. */
function pageWorkload(workload: HeldWorkload, isAlone: boolean, atlas: Atlas): PageWorkload {
  const { kind, pods, summary, fixes, placing } = workload;
  const { evidence = [], unchecked = [], requests = {}, blockers } = placing ?? {};
  const map = blockers ? atlas.placeOf(blockers) : null;
  const topics = evidenceText(evidence).map(({ topic, lines }) => ({ label: topic, lines }));
  const rows: Row[] = [
    { label: 'Why', lines: isAlone ? [] : [summary] },
    ...fixes.flatMap((fix, index) => (isAlone && index === 0 && fix.checks.length === 0 ? [] : fixRows(fix, index))),
    {
      label: 'Requests',
      lines: topics.some(({ label }) => label === 'Requests') ? [] : [amountsPhrase(requests)].filter(Boolean),
    },
    ...topics,
    { label: 'Unchecked', lines: unchecked },
    {
      label: 'Map',
      lines: blockers && map === null ? ['The page has no room for this one. This lists every node:'] : [],
      commands: [`${explainCommand(workload)} --all-nodes`],
    },
  ];
  const name = qualifiedName(workload);
  return {
    name,
    title: `${kind} ${name}, ${counted(pods, 'pod')}`,
    rows: rows.filter(({ lines }) => lines.length > 0),
    map,
  };
}

export function pageDataOf(report: StatusReport, context: ReportContext, model: ClusterModel): PageData {
  const atlas = new Atlas();
  const sections = sectionsOf(report, true).map(({ title, items }) => ({
    title,
    items: items.map(({ workloads = [], more: _, ...item }) => ({
      ...item,
      workloads: workloads.map((workload) => pageWorkload(workload, workloads.length === 1, atlas)),
    })),
  }));
  const groups = pageGroupsOf(report, context, model);
  return { headline: report.headline, facts: factsOf(report), sections, groups, maps: atlas.maps };
}
