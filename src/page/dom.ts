// The only way in which data enters the page: as text nodes.

import type { Row } from '../report/render/status/page-nodes.ts';

export type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Readonly<Record<string, string>> = {},
  ...children: readonly Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

export function button(
  text: string,
  onPress: () => void,
  attributes: Readonly<Record<string, string>> = {},
): HTMLButtonElement {
  const made = element('button', { type: 'button', ...attributes }, text);
  made.addEventListener('click', onPress);
  return made;
}

export function commandBlock(command: string): HTMLElement {
  const code = element('code', {}, command);
  const copy = button('Copy', () => {
    // It stays selected, for where a page may not write to the clipboard.
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(command).then(
      () => copy.replaceChildren('Copied'),
      () => copy.replaceChildren('Selected'),
    );
  });
  return element('div', { class: 'command' }, code, copy);
}

export function rowList(rows: readonly Row[]): HTMLElement {
  const entries = rows.flatMap(({ label, lines, commands = [] }) => [
    element('dt', {}, label),
    element('dd', {}, ...lines.map((line) => element('p', {}, line)), ...commands.map(commandBlock)),
  ]);
  return element('dl', { class: 'rows' }, ...entries);
}

const PAGE_SIZE = 100;

/** Shows the first few, and a button for more, so that thousands cost nothing until they are wanted. */
export function pagedList<T>(
  items: readonly T[],
  first: number,
  className: string,
  render: (item: T) => Node,
): HTMLElement {
  const list = element('ul', { class: className });
  const show = (from: number, count: number): void => {
    list.append(...items.slice(from, from + count).map((item) => element('li', {}, render(item))));
    const left = items.length - from - count;
    if (left <= 0) return;
    const more = button(`Show more (${left.toLocaleString('en-US')} left)`, () => {
      list.lastElementChild?.remove();
      show(from + count, PAGE_SIZE);
      list.children[from + count]?.querySelector<HTMLElement>('[tabindex], button, summary')?.focus();
    });
    list.append(element('li', { class: 'more' }, more));
  };
  show(0, first);
  return list;
}
