import { printable } from './printable.ts';

/** Letters and figures, with the marks of plain prose. A dot inside is left only to numbers, since a chat links "a.io". */
const PLAIN_WORD = /^(\d+\.\d+\w*|\d[\d:TZ-]*|[\p{L}\p{N}]+([-,/'=][\p{L}\p{N}]+)*)%?$/u;
/** The punctuation around a word, which stays outside its code span. */
const WORD = /^([("']*)(.*?)([)"'.,:;]*)$/s;
/** They would start a numbered list. */
const LIST_MARKER = /^\d+[.)]/;

function fenceFor(text: string, least: number): string {
  return '`'.repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));
}

export function codeSpan(text: string): string {
  const fence = fenceFor(text, 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}

/**
 * One line of text that stays text. Any word that could be markup goes in a code span, because a backslash does not stop
 * a chat or an issue tracker from making a mention, a link or an emoji of it.
 */
export function inlineMarkdown(text: string): string {
  const words = printable(text).split(/\s+/).filter(Boolean);
  return words
    .map((word, index) => {
      const [, before, core = '', after] = WORD.exec(word) ?? [];
      if (index === 0 && LIST_MARKER.test(word)) return codeSpan(word);
      return core === '' || PLAIN_WORD.test(core) ? word : `${before}${codeSpan(core)}${after}`;
    })
    .join(' ');
}

export function codeBlock(lines: readonly string[], indent: number): string {
  const fence = fenceFor(lines.join(' '), 3);
  return [`${fence}sh`, ...lines.map(printable), fence].map((line) => `${' '.repeat(indent)}${line}\n`).join('');
}
