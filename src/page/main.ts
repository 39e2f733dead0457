// The script of `status -o html`. It runs in a browser.

import type { PageData } from '../report/render/status/page-data.ts';
import { button, element } from './dom.ts';
import { badge, type Choices, findingsView } from './findings.ts';
import { NodePane } from './node-pane.ts';
import { unpacked } from './unpack.ts';

function themeSwitch(): HTMLElement {
  const { dataset } = document.documentElement;
  const isDark = (): boolean =>
    dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  return button('Light or dark', () => {
    dataset.theme = isDark() ? 'light' : 'dark';
  });
}

function headerOf({ headline, facts }: PageData, ...tools: readonly HTMLElement[]): HTMLElement {
  const entries = facts.map(({ severity, label, text }) =>
    element('div', {}, element('dt', {}, label), element('dd', {}, badge(severity), text)),
  );
  return element(
    'header',
    {},
    element('div', { class: 'tools' }, element('b', {}, 'taintwarden'), ...tools),
    element('h1', {}, headline),
    element('dl', { class: 'facts' }, ...entries),
  );
}

function show(data: PageData): void {
  const pane = new NodePane(data);
  const names = new Set(data.groups.flatMap(({ nodes }) => nodes.map(({ name }) => name)));
  const choices: Choices = {
    hasNode: (name) => names.has(name),
    chooseWorkload: (workload) => void pane.show(workload),
    chooseNode(name) {
      pane.map.choose(name);
      pane.view.scrollIntoView({ block: 'nearest' });
    },
  };
  const findings = element('div', { id: 'findings' });
  const tally = element('span', { role: 'status' });
  const search = element('input', {
    type: 'search',
    placeholder: 'Search ( / )',
    'aria-label': 'Search',
  });
  const filter = (): string | undefined => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (text: string): boolean => words.every((word) => text.toLowerCase().includes(word));
    const { views, count } = findingsView(data.sections, matches, choices);
    const nodes = pane.map.filter(matches);
    findings.replaceChildren(...views);
    tally.textContent = words.length > 0 ? `Findings: ${count}. Nodes: ${nodes.length}.` : '';
    return nodes[0]?.name;
  };
  search.addEventListener('input', filter);
  search.addEventListener('keydown', ({ key }) => {
    const first = key === 'Enter' && filter();
    if (first) choices.chooseNode(first);
  });
  document.addEventListener('keydown', (event) => {
    if (event.target === search || event.ctrlKey || event.metaKey || event.altKey) return;
    const target = new Map([
      ['/', search],
      ['m', pane.map.view],
    ]).get(event.key);
    if (target) event.preventDefault();
    target?.focus();
  });

  const toMap = button('Go to the map ( m )', () => pane.map.view.focus());
  filter();
  document.body.replaceChildren(
    headerOf(data, tally, search, toMap, themeSwitch()),
    element('main', {}, findings, pane.view),
  );
  const worst = data.sections[0]?.items[0]?.nodes?.find(choices.hasNode);
  if (worst) pane.map.choose(worst);
}

void unpacked(document.getElementById('data')?.textContent ?? '', 'gzip')
  .json()
  .then(show);
