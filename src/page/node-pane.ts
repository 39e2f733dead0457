// The map with its legend, and the chosen node below it.

import type { PageData, PageWorkload } from '../report/render/status/page-data.ts';
import { button, element } from './dom.ts';
import { BY_STATE, byBlockers, type Painting } from './marks.ts';
import { nodeDetails } from './node-details.ts';
import { NodeMap } from './node-map.ts';

const MOST_IN_LEGEND = 27;
const KEYS = 'Choose a node to see it here. In the map, the arrows, Page Up, Page Down, Home and End move.';

export class NodePane {
  readonly view: HTMLElement;
  readonly map: NodeMap;
  readonly #maps: PageData['maps'];
  readonly #title = element('h2', { 'aria-live': 'polite' });
  readonly #legend = element('ul', { class: 'legend' });
  readonly #details = element(
    'div',
    { class: 'details', tabindex: '0', role: 'region', 'aria-label': 'The chosen node' },
    KEYS,
  );
  readonly #back = button('Show how full', () => void this.show(undefined));
  #workload: PageWorkload | undefined;

  constructor({ groups, maps }: PageData) {
    this.#maps = maps;
    this.map = new NodeMap(groups, (node, { meaning }) => {
      const obstacles = this.#workload && `For ${this.#workload.name}: ${meaning}.`;
      this.#details.replaceChildren(element('div', {}, ...nodeDetails(node, obstacles)));
    });
    const heading = element('div', { class: 'heading' }, this.#title, this.#back);
    this.view = element('aside', { id: 'nodes' }, heading, this.#legend, this.map.view, this.#details);
    this.#paint(BY_STATE);
  }

  async show(workload: PageWorkload | undefined): Promise<void> {
    const map = this.#maps[workload?.map ?? -1];
    const wanted = map && workload;
    this.#workload = wanted;
    const painting = map && workload ? await byBlockers(workload.name, map) : BY_STATE;
    // Another may have been chosen while this was unpacked.
    if (this.#workload === wanted) this.#paint(painting);
  }

  #paint(painting: Painting): void {
    const counts = this.map.paint(painting);
    const entries = painting.marks.flatMap((mark) => {
      const swatch = element('span', { class: `cell ${mark.tone}`, 'data-sign': mark.sign });
      const count = counts.get(mark)?.toLocaleString('en-US');
      return count ? element('li', {}, swatch, element('b', {}, count), mark.meaning) : [];
    });
    const fill = element(
      'li',
      {},
      element('span', { class: 'cell plain half' }),
      'filled as far as its fullest resource is requested',
    );
    this.#title.textContent = painting.title;
    this.#legend.replaceChildren(...entries.slice(0, MOST_IN_LEGEND), fill);
    if (painting === BY_STATE && document.activeElement === this.#back) this.map.view.focus();
    this.#back.hidden = painting === BY_STATE;
  }
}
