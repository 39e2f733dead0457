import type { PageNode, PageTaint } from '../report/render/status/page-nodes.ts';
import { type Child, element, rowList } from './dom.ts';

function clock(time: string): Child {
  return time !== '' && element('small', {}, `${time.slice(11, 19)} UTC`);
}

function taintView({ title, verdict, timeline, rows }: PageTaint): HTMLElement {
  const moments = timeline.map(({ type, when, time, text }) =>
    element(
      'li',
      { class: type },
      element('time', { datetime: time, title: time }, when, clock(time)),
      element('p', {}, text),
    ),
  );
  return element(
    'section',
    { class: `taint ${verdict}` },
    element('h3', {}, title),
    element('ol', { class: 'timeline' }, ...moments),
    rowList(rows),
  );
}

/** `obstacles` is what keeps the chosen workload off it, if one is chosen. */
export function nodeDetails({ name, meters, taints, rows }: PageNode, obstacles: string | undefined): Child[] {
  const gauges = meters.map(({ resource, percent, text }) =>
    element(
      'li',
      {},
      element('span', {}, resource),
      element('progress', { max: '100', value: String(percent), 'aria-label': `${resource} requested` }),
      element('span', {}, text),
    ),
  );
  return [
    element('h2', {}, name),
    obstacles && element('p', { class: 'obstacles' }, obstacles),
    element('ul', { class: 'meters' }, ...gauges),
    ...taints.map(taintView),
    rowList(rows),
  ];
}
