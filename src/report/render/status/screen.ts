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

/** A quoted error has its cause at the end. */
function withoutMiddle(text: string): string {
  const tail = text.slice(-LONGEST_WHY / 2).replace(/^\S* /, '');
  return text.length <= LONGEST_WHY ? text : `${truncated(text, LONGEST_WHY / 3)} ${tail}`;
}

/** The second sentence is never dropped, since it is often the reason, or a warning. */
function briefWhy(why: string): string {
  const [first = '', ...rest] = why.split(/(?<=\.) (?=[A-Z\d])/);
  const gist = gistOf(why);
  return gist.length > first.length || !rest[0] ? gist : `${gist} ${withoutMiddle(rest[0])}`;
}

export function briefItem(item: Item, longestCommands: number): Item {
  const { title, why, commands = [], more } = item;
  // All of them or none, since one may undo the harm of another.
  const hasCommands = commands.length > 0 && (!more || commands.join('').length <= longestCommands);
  return {
    ...item,
    title: gistOf(title, LONGEST_TITLE),
    ...(why && { why: briefWhy(why) }),
    ...(hasCommands ? { more: undefined } : { commands: [] }),
  };
}

function excerptOf({ title, items, rest }: Section, count: number, brief: (item: Item) => Item): Excerpt {
  return { title, items: items.slice(0, count).map(brief), rest: count < items.length ? rest(count) : undefined };
}

/** Each section gets its first item. Then they take turns for as long as that fits, and the main ones before the others. */
export function excerptsOf(
  sections: readonly Section[],
  brief: (item: Item) => Item,
  fits: (excerpts: readonly Excerpt[]) => boolean,
): Excerpt[] {
  let excerpts = sections.map((section) => excerptOf(section, 0, brief));
  const grows = (section: Section): boolean => {
    const index = sections.indexOf(section);
    const count = (excerpts[index]?.items.length ?? 0) + 1;
    const longer = excerpts.with(index, excerptOf(section, count, brief));
    if (count > section.items.length || !fits(longer)) return false;
    excerpts = longer;
    return true;
  };
  const started = sections.filter(grows);
  for (let growing of [started.filter(({ isMain }) => isMain), started])
    while (growing.length > 0) growing = growing.filter(grows);
  return excerpts;
}
