// What a cell of the map stands for. Each meaning has a sign as well as a colour.

import type { PageMap } from '../report/render/status/page-data.ts';
import type { NodeState, PageNode } from '../report/render/status/page-nodes.ts';
import { unpacked } from './unpack.ts';

export interface Mark {
  readonly sign: string;
  readonly tone: string;
  readonly meaning: string;
}

/** One way to paint the map. */
export interface Painting {
  readonly title: string;
  /** In the order of the legend. */
  readonly marks: readonly Mark[];
  markOf(node: PageNode): Mark;
}

const STATE_MARKS: Readonly<Record<NodeState, Mark>> = {
  orphaned: { sign: '!', tone: 'fault', meaning: 'orphaned taint' },
  broken: { sign: '×', tone: 'fault', meaning: 'not Ready, or of no use' },
  unknown: { sign: '?', tone: 'doubt', meaning: 'taint that may be stuck' },
  'soft-orphaned': { sign: '~', tone: 'doubt', meaning: 'orphaned soft taint (takes pods)' },
  live: { sign: '↓', tone: 'calm', meaning: 'live taint' },
  cordoned: { sign: '–', tone: 'calm', meaning: 'cordoned' },
  open: { sign: '', tone: 'plain', meaning: 'well' },
};

export const BY_STATE: Painting = {
  title: 'Nodes, and how full each is',
  marks: Object.values(STATE_MARKS),
  markOf: ({ state }) => STATE_MARKS[state],
};

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
const TONES = ['fault', 'doubt', 'calm', 'other'];
const FITS: Mark = { sign: '✓', tone: 'good', meaning: 'would take it' };

export async function byBlockers(name: string, { legend, cells }: PageMap): Promise<Painting> {
  const bytes = new DataView(await unpacked(cells, 'deflate-raw').arrayBuffer());
  const first = legend[0]?.length === 0 ? 1 : 0;
  const marks = legend.map((obstacles, index): Mark => {
    if (obstacles.length === 0) return FITS;
    return {
      sign: LETTERS[index - first] ?? '+',
      tone: TONES[index - first] ?? 'plain',
      meaning: obstacles.join('; '),
    };
  });
  return {
    title: `What keeps ${name} off each node`,
    marks,
    markOf: ({ position }) => marks[bytes.getUint16(2 * position, true)] ?? FITS,
  };
}
