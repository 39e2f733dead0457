// The findings, the worst first.

import type { Severity } from '../report/render/status/outline.ts';
import type { PageData, PageItem, PageWorkload } from '../report/render/status/page-data.ts';
import { button, commandBlock, element, pagedList, rowList } from './dom.ts';

export interface Choices {
  chooseNode(name: string): void;
  /** Undefined goes back to how full the nodes are. */
  chooseWorkload(workload: PageWorkload | undefined): void;
  hasNode(name: string): boolean;
}

const BADGES: Readonly<Record<Severity, string>> = { fault: 'Act', doubt: 'Look', plain: '' };

export function badge(severity: Severity): HTMLElement | false {
  return severity !== 'plain' && element('span', { class: `badge ${severity}` }, BADGES[severity]);
}

function workloadView(workload: PageWorkload, choices: Choices): HTMLElement {
  const hint = workload.map !== null && element('span', { class: 'hint' }, 'show on the map');
  const view = element('details', { name: 'workload' }, element('summary', {}, workload.title, hint));
  view.addEventListener('toggle', () => {
    if (view.open && view.children.length === 1) view.append(rowList(workload.rows));
    // The one that closes as another opens must not clear that one's map.
    if (view.open) choices.chooseWorkload(workload);
    else if (!document.querySelector('details[open]')) choices.chooseWorkload(undefined);
  });
  return view;
}

function itemView(item: PageItem, choices: Choices): HTMLElement {
  const { severity, title, why, action, commands = [], alternative, workloads } = item;
  const nodes = item.nodes?.filter(choices.hasNode) ?? [];
  return element(
    'article',
    { class: severity, tabindex: '-1' },
    element('h3', {}, badge(severity), title),
    why && element('p', {}, why),
    action && element('p', { class: 'action' }, element('b', {}, `${action.label}: `), action.text),
    ...commands.map(commandBlock),
    alternative && element('p', { class: 'action' }, element('b', {}, 'Or: '), alternative),
    nodes.length > 0 && pagedList(nodes, 6, 'chips', (name) => button(name, () => choices.chooseNode(name))),
    workloads.length > 0 && pagedList(workloads, 3, 'workloads', (workload) => workloadView(workload, choices)),
  );
}

/** All of it if its own words match, and otherwise only the nodes and workloads that do. */
function narrowed(item: PageItem, matches: (text: string) => boolean): PageItem[] {
  const nodes = item.nodes?.filter(matches) ?? [];
  const workloads = item.workloads.filter(({ title }) => matches(title));
  if (nodes.length + workloads.length > 0) return [{ ...item, nodes, workloads }];
  return matches([item.title, item.why, item.action?.text].join(' ')) ? [item] : [];
}

export function findingsView(
  sections: PageData['sections'],
  matches: (text: string) => boolean,
  choices: Choices,
): { readonly views: HTMLElement[]; readonly count: number } {
  const found = sections
    .map(({ title, items }) => ({ title, items: items.flatMap((item) => narrowed(item, matches)) }))
    .filter(({ items }) => items.length > 0);
  return {
    count: found.reduce((sum, { items }) => sum + items.length, 0),
    views: found.map(({ title, items }) =>
      element(
        'section',
        {},
        element('h2', {}, title),
        pagedList(items, 8, 'items', (item) => itemView(item, choices)),
      ),
    ),
  };
}
