import picocolors from 'picocolors';
import { printable } from './printable.ts';

export type Style = 'bold' | 'dim' | 'red' | 'yellow' | 'green' | 'cyan';

export interface TextOptions {
  readonly indent?: number;
  /** Put before the first line. The others line up after it. */
  readonly label?: string;
  readonly style?: Style;
}

function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const line = lines.at(-1);
    if (line !== undefined && line.length + 1 + word.length <= width) lines[lines.length - 1] = `${line} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** Makes lines for a terminal. All text passes through it, so nothing from a cluster can control the terminal. */
export class Layout {
  readonly width: number;
  readonly #colors: ReturnType<typeof picocolors.createColors>;

  constructor(width: number, hasColor: boolean) {
    this.width = width;
    this.#colors = picocolors.createColors(hasColor);
  }

  /** A paragraph, wrapped between words. */
  text(text: string, { indent = 0, label = '', style }: TextOptions = {}): string {
    const margin = indent + label.length;
    const lines = wrapped(printable(text), this.width - margin).map((line) =>
      style ? this.#colors[style](line) : line,
    );
    return `${' '.repeat(indent)}${printable(label)}${lines.join(`\n${' '.repeat(margin)}`)}\n`;
  }

  /** Never wrapped, so that it can be pasted. */
  command(command: string, indent: number): string {
    return `${' '.repeat(indent)}${this.#colors.cyan(printable(command))}\n`;
  }
}
