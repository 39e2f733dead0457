// Cuts a status down to one screen.

import { truncated } from '../../../text/words.ts';
import type { Item, Section } from './outline.ts';

/** With the command above it and a prompt below, that is 50. */
export const SCREEN_LINES = 48;
const LONGEST_WHY = 200;
const LONGEST_TITLE = 240;

/** A section with only its first items, and a line on the rest. */
export interface Excerpt {
  readonly title: string;
  readonly items: readonly Item[];
  readonly rest: string | undefined;
}

/** As many whole sentences as fit. */
export function gistOf(text: string, most = LONGEST_WHY): string {
  const end = text.length <= most ? text.length : text.lastIndexOf('. ', most) + 1;
  return end > 0 ? text.slice(0, end) : truncated(text, most);
}

export function briefItem(item: Item, longestCommands: number): Item {
  const { title, why, commands = [], more } = item;
  // All of them or none, since one may undo the harm of another.
  const hasCommands = commands.length > 0 && (!more || commands.join('').length <= longestCommands);
  return {
    ...item,
    title: gistOf(title, LONGEST_TITLE),
    ...(why && { why: gistOf(why) }),
    ...(hasCommands ? { more: undefined } : { commands: [] }),
  };
}

function excerptOf({ title, items, rest }: Section, count: number, brief: (item: Item) => Item): Excerpt {
  return { title, items: items.slice(0, count).map(brief), rest: count < items.length ? rest(count) : undefined };
}

/** Each section in turn takes its next item, for as long as that fits. */
export function excerptsOf(
  sections: readonly Section[],
  brief: (item: Item) => Item,
  fits: (excerpts: readonly Excerpt[]) => boolean,
): Excerpt[] {
  let excerpts = sections.map((section) => excerptOf(section, 0, brief));
  for (let count = 1; excerpts.some(({ items, rest }) => rest && items.length === count - 1); count++) {
    for (const [index, section] of sections.entries()) {
      if (excerpts[index]?.items.length !== count - 1) continue;
      const longer = excerpts.with(index, excerptOf(section, count, brief));
      if (fits(longer)) excerpts = longer;
    }
  }
  return excerpts;
}
