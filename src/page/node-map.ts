// The map: a list box with a cell for each node, so that the keyboard passes it in one step and moves in it by arrows.

import type { PageGroup, PageNode } from '../report/render/status/page-nodes.ts';
import { element } from './dom.ts';
import { BY_STATE, type Mark, type Painting } from './marks.ts';

interface Cell {
  readonly node: PageNode;
  readonly group: PageGroup;
  readonly view: HTMLElement;
  mark: Mark;
}

/** Up to so many nodes, each cell has room for its name. */
const MOST_NAMED = 48;
const MOST_LARGE = 600;
/** In pixels. A group's name stays at the top of the map. */
const HEADING_HEIGHT = 50;

function fullnessOf({ meters }: PageNode): number {
  return Math.min(Math.max(0, ...meters.map(({ percent }) => percent)), 100);
}

export class NodeMap {
  readonly view: HTMLElement;
  readonly #cells: readonly Cell[];
  readonly #groups: readonly { readonly view: HTMLElement; readonly name: string; readonly cells: readonly Cell[] }[];
  readonly #onChoose: (node: PageNode, mark: Mark) => void;
  #chosen: Cell | undefined;

  constructor(groups: readonly PageGroup[], onChoose: (node: PageNode, mark: Mark) => void) {
    this.#onChoose = onChoose;
    const count = groups.reduce((sum, { nodes }) => sum + nodes.length, 0);
    const size = count <= MOST_NAMED ? 'named' : count <= MOST_LARGE ? 'large' : 'small';
    this.#groups = groups.map((group) => {
      const cells = group.nodes.map((node) => this.#cellFor(node, group, size === 'named'));
      const summary = element('span', { class: group.isTroubled ? 'troubled' : '' }, group.summary);
      const heading = element('div', { class: 'group-name' }, element('b', {}, `${group.name}: `), summary);
      const grid = element('div', { class: 'cells' }, ...cells.map(({ view }) => view));
      return {
        name: group.name,
        cells,
        view: element('div', { role: 'group', 'aria-label': group.name }, heading, grid),
      };
    });
    this.#cells = this.#groups.flatMap(({ cells }) => cells);
    const attributes = { class: `map ${size}`, role: 'listbox', tabindex: '0', 'aria-label': 'Nodes' };
    this.view = element('div', attributes, ...this.#groups.map(({ view }) => view));
    this.view.addEventListener('keydown', (event) => this.#move(event));
  }

  /** Gives how many nodes have each mark. */
  paint({ markOf }: Painting): Map<Mark, number> {
    const counts = new Map<Mark, number>();
    for (const cell of this.#cells) {
      const { node, view } = cell;
      cell.mark = markOf(node);
      counts.set(cell.mark, (counts.get(cell.mark) ?? 0) + 1);
      view.className = `cell ${cell.mark.tone}`;
      view.dataset.sign = cell.mark.sign;
      view.title = `${node.name}: ${cell.mark.meaning}, ${fullnessOf(node)}% full`;
      view.ariaLabel = view.title;
    }
    if (this.#chosen) this.#onChoose(this.#chosen.node, this.#chosen.mark);
    return counts;
  }

  /** Gives the nodes that match. If none does, the search is for something else, and all stay. */
  filter(matches: (text: string) => boolean): PageNode[] {
    const found = new Set(
      this.#cells.filter(({ node, group, mark }) => matches(`${node.name} ${group.name} ${mark.meaning}`)),
    );
    for (const { view, name, cells } of this.#groups) {
      for (const cell of cells) cell.view.hidden = found.size > 0 && !found.has(cell);
      view.hidden = found.size > 0 && !matches(name) && !cells.some((cell) => found.has(cell));
    }
    return Array.from(found, ({ node }) => node);
  }

  choose(name: string): void {
    this.#choose(this.#cells.find(({ node }) => node.name === name));
  }

  #cellFor(node: PageNode, group: PageGroup, isNamed: boolean): Cell {
    const view = element(
      'div',
      { id: `node-${node.position}`, role: 'option' },
      isNamed && element('span', {}, node.label),
    );
    view.style.setProperty('--full', `${fullnessOf(node)}%`);
    const cell = { node, group, view, mark: BY_STATE.markOf(node) };
    view.addEventListener('click', () => this.#choose(cell));
    return cell;
  }

  #choose(cell: Cell | undefined): void {
    if (!cell) return;
    this.#chosen?.view.removeAttribute('aria-selected');
    this.#chosen = cell;
    cell.view.setAttribute('aria-selected', 'true');
    this.view.setAttribute('aria-activedescendant', cell.view.id);
    this.#onChoose(cell.node, cell.mark);
    // Only the map scrolls, and not the page around it.
    const { top, bottom } = cell.view.getBoundingClientRect();
    const frame = this.view.getBoundingClientRect();
    if (top < frame.top + HEADING_HEIGHT || bottom > frame.bottom)
      this.view.scrollTop += top - frame.top - frame.height / 2;
  }

  #move(event: KeyboardEvent): void {
    const shown = this.#cells.filter(({ view }) => !view.hidden);
    const at = this.#chosen ? shown.indexOf(this.#chosen) : -1;
    const before = shown.slice(0, Math.max(at, 0)).reverse();
    const after = shown.slice(at + 1);
    const isOfAnotherGroup = ({ group }: Cell): boolean => group !== this.#chosen?.group;
    const targets: Readonly<Record<string, () => Cell | undefined>> = {
      ArrowRight: () => after[0],
      ArrowLeft: () => before[0],
      ArrowDown: () => this.#inNextRow(after),
      ArrowUp: () => this.#inNextRow(before),
      PageDown: () => after.find(isOfAnotherGroup),
      PageUp: () => before.find(isOfAnotherGroup),
      Home: () => shown[0],
      End: () => shown.at(-1),
    };
    const target = targets[event.key];
    if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#choose(target());
  }

  /** Of cells in order of their distance, the one straight above or below the chosen one. */
  #inNextRow(cells: readonly Cell[]): Cell | undefined {
    const { offsetTop, offsetLeft = 0 } = this.#chosen?.view ?? {};
    const top = cells.find(({ view }) => view.offsetTop !== offsetTop)?.view.offsetTop;
    const distance = ({ view }: Cell): number => Math.abs(view.offsetLeft - offsetLeft);
    return cells.filter(({ view }) => view.offsetTop === top).sort((a, b) => distance(a) - distance(b))[0];
  }
}
