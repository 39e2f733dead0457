// Control characters, line separators, and the marks that reorder text on screen.
const UNPRINTABLE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Makes one line of text from a cluster or a file safe for a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

/** JSON.stringify leaves C1 controls raw. Escaping them does not change what the JSON means. */
export function printableJson(value: unknown): string {
  return printableLines(JSON.stringify(value, undefined, 2));
}
