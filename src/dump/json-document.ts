// Finds where a list's items begin and end, and leaves the parsing of each to JSON.parse.
import { messageOf } from '../text/input-error.ts';
import { BARE_LIST, type DocumentSink } from './document-sink.ts';
import { Flaw } from './flaw.ts';
import { checkObjectSize, LIMITS, tooDeep } from './limits.ts';

const NEWLINE = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** V8 gives a position for most faults. For the rest, a stray word or a missing value, it quotes the text instead. */
function faultOffset(text: string, error: unknown): number {
  const position = /^[^"]* at position (\d+)/.exec(messageOf(error))?.[1];
  if (position) return Number(position);
  const bare = text
    .replace(/\\./g, '  ')
    .replace(/"[^"]*"|true|false|null|\d[eE]/g, ({ length }) => '0'.repeat(length));
  return Math.max(bare.search(/[^\s\d{}[\]:,.+-]|[:,]\s*[,\]}]/), 0);
}

function parseJson(text: string, firstLine: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const line = firstLine + text.slice(0, faultOffset(text, error)).split('\n').length - 1;
    throw new Flaw(line, 'not valid JSON: look for a missing or extra comma, quote or bracket, or a comment');
  }
}

/** One top-level JSON object or array, fed in pieces. */
export class JsonDocument {
  readonly firstLine: number;
  /** The line that reading has reached. */
  line: number;
  readonly #sink: DocumentSink;
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** The depth inside the array of items, while we are in it. */
  #itemsDepth = -1;
  #envelope = '';
  /** Lines that left the envelope with the items. */
  #linesTaken = 0;
  #item = '';
  #itemLine = 0;

  constructor(sink: DocumentSink, line: number) {
    this.#sink = sink;
    this.firstLine = line;
    this.line = line;
  }

  /** Returns the offset just past the document, or undefined if it goes on. */
  read(text: string, start: number): number | undefined {
    let from = start;
    for (let at = this.#nextMark(text, start); at < text.length; at = this.#nextMark(text, at + 1)) {
      const code = text.charCodeAt(at);
      if (this.#depth === this.#itemsDepth) {
        this.#betweenItems(code);
        from = at;
      }
      if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
        if (++this.#depth > LIMITS.depth) throw tooDeep(this.line);
        if (code === OPEN_ARRAY && this.#depth <= 2 && this.#itemsDepth < 0) {
          this.#envelope += text.slice(from, at + 1);
          from = at + 1;
          this.#beginItemsIfHere();
        }
      } else if (--this.#depth === this.#itemsDepth) {
        this.#endItem(this.#item + text.slice(from, at + 1));
      } else if (this.#depth === 0) {
        this.#end(this.#envelope + text.slice(from, at + 1));
        return at + 1;
      }
    }
    if (this.#itemsDepth < 0) this.#envelope += text.slice(from);
    else if (this.#depth > this.#itemsDepth) this.#item += text.slice(from);
    checkObjectSize(this.#item.length, this.#itemLine);
    checkObjectSize(this.#envelope.length, this.firstLine);
    return undefined;
  }

  /** The next bracket outside a string or, between items, the next thing that is not a comma or a space. */
  #nextMark(text: string, start: number): number {
    const betweenItems = this.#depth === this.#itemsDepth;
    let inString = this.#inString;
    let at = this.#escaped ? start + 1 : start;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (inString) {
        if (code === QUOTE) inString = false;
        else if (code === BACKSLASH) at++;
        else if (code === NEWLINE) throw new Flaw(this.line, 'not valid JSON: a string is not closed on its line');
      } else if (code <= SPACE) {
        if (code === NEWLINE) this.line++;
      } else if (betweenItems) {
        if (code !== COMMA) break;
      } else if (code === QUOTE) inString = true;
      else if (code === OPEN_OBJECT || code === CLOSE_OBJECT || code === OPEN_ARRAY || code === CLOSE_ARRAY) break;
    }
    this.#inString = inString;
    this.#escaped = at > text.length;
    return at;
  }

  #beginItemsIfHere(): void {
    if (this.#depth === 1) this.#sink.beginItems(BARE_LIST);
    else if (/"items"\s*:\s*\[$/.test(this.#envelope.slice(-100)))
      this.#sink.beginItems(parseJson(`${this.#envelope}]}`, this.firstLine));
    else return;
    this.#itemsDepth = this.#depth;
    this.#linesTaken -= this.line;
  }

  #betweenItems(code: number): void {
    if (code === OPEN_OBJECT) this.#itemLine = this.line;
    else if (code === CLOSE_ARRAY) {
      this.#itemsDepth = -1;
      this.#linesTaken += this.line;
    } else throw new Flaw(this.line, 'an item of the list is not an object');
  }

  #endItem(text: string): void {
    this.#item = '';
    this.#sink.item(parseJson(text, this.#itemLine), this.#itemLine);
  }

  #end(envelope: string): void {
    // What came before the items has been parsed once, so a fault lies after them.
    const value = parseJson(envelope, this.firstLine + this.#linesTaken);
    this.#sink.endDocument(Array.isArray(value) ? BARE_LIST : value, this.firstLine, true);
  }
}
