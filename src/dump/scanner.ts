// Finds the YAML and JSON documents in a file, among whatever else was saved with them.
import { isTerminalNoise } from '../text/terminal-noise.ts';
import type { DocumentSink } from './document-sink.ts';
import { cutShort, Flaw } from './flaw.ts';
import { JsonDocument } from './json-document.ts';
import { checkObjectSize } from './limits.ts';
import { HOW_TO_SAVE } from './save-command.ts';
import { YamlDocument } from './yaml-document.ts';
import { YamlParser } from './yaml-parser.ts';

const JSON_START = /[ \t\ufeff]*(?=\{\s*["}]|\[\s*(?:\{\s*"|\]))/y;
const LOOKAHEAD = 1024;
const DOCUMENT_MARK = /^(?:---|\.\.\.)(?:\s+|$)|^%YAML.*/;
const COMMENT = /^\s*(#|\/\/)/;
const LOGS_START = '==== START logs for ';
const FOR_PEOPLE = [
  { first: /^\s*Name:\s{2,}\S/, what: 'the output of `kubectl describe`, which leaves out fields that are needed' },
  { first: /^\s*(NAMESPACE|NAME|LAST SEEN) {2,}[A-Z]/, what: 'a table from `kubectl get`, not the objects themselves' },
];

export class Scanner {
  readonly #sink: DocumentSink;
  readonly #parser = new YamlParser();
  #line = 1;
  #unread = '';
  #json: JsonDocument | undefined;
  #yaml: YamlDocument | undefined;
  /** In a `cluster-info dump`, what ends the container's log that we are in. */
  #logsEnd: string | undefined;

  constructor(sink: DocumentSink) {
    this.#sink = sink;
  }

  write(text: string): void {
    const inLongLine = this.#unread.length > LOOKAHEAD && !text.includes('\n');
    if (inLongLine && this.#logsEnd) this.#unread = (this.#unread + text).slice(-LOOKAHEAD - 1);
    else this.#unread += text;
    if (inLongLine) checkObjectSize(this.#unread.length, this.#line);
    else this.#scan(LOOKAHEAD);
  }

  end(): void {
    if (!this.#json) this.#unread += '\n';
    this.#scan(0);
    if (this.#json) throw cutShort(this.#json.line, `the JSON that starts on line ${this.#json.firstLine} never ends`);
    if (this.#logsEnd) throw cutShort(this.#line - 1, "it ends in the middle of a container's log");
    if (this.#yaml) this.#sink.nearOpenEnd?.();
    this.#endYaml();
  }

  /** Leaves up to `reserve` characters unread, so that what a line starts can be told wherever a chunk ends. */
  #scan(reserve: number): void {
    const text = this.#unread;
    let at = 0;
    while (this.#json || text.length - at > reserve) {
      if (this.#json) {
        const end = this.#json.read(text, at);
        at = end ?? text.length;
        if (end === undefined) break;
        this.#line = this.#json.line;
        this.#json = undefined;
      } else if (this.#startsJson(text, at)) {
        at = JSON_START.lastIndex;
        this.#endYaml();
        this.#json = new JsonDocument(this.#sink, this.#line);
      } else {
        const end = text.indexOf('\n', at);
        if (end < 0) break;
        this.#readLine(text.slice(at, end));
        this.#line++;
        at = end + 1;
      }
    }
    this.#unread = text.slice(at);
  }

  #startsJson(text: string, at: number): boolean {
    if (this.#logsEnd || (this.#yaml && text[at] !== '{')) return false;
    JSON_START.lastIndex = at;
    return JSON_START.test(text);
  }

  #readLine(raw: string): void {
    if (this.#logsEnd) {
      // A log need not end its last line.
      if (raw.endsWith(this.#logsEnd)) this.#logsEnd = undefined;
      return;
    }
    // Files that were joined keep their byte order marks.
    const line = raw[0] === '\ufeff' ? raw.slice(1) : raw;
    const indent = line.search(/\S/);
    if (this.#yaml && (indent < 0 || indent > this.#yaml.indent)) this.#yaml.add(line, indent, this.#line);
    else if (indent >= 0) this.#readOuterLine(line, indent);
  }

  #readOuterLine(line: string, indent: number): void {
    if (DOCUMENT_MARK.test(line)) {
      this.#endYaml();
      this.#readLine(line.replace(DOCUMENT_MARK, ''));
    } else if (line.startsWith(LOGS_START)) {
      this.#endYaml();
      this.#logsEnd = line.replace('START', 'END').slice(-LOOKAHEAD);
    } else if (isTerminalNoise(line.slice(indent))) {
      this.#endYaml();
    } else if (this.#yaml || !COMMENT.test(line)) {
      if (this.#yaml?.isRestartedBy(line)) this.#endYaml();
      this.#yaml ??= this.#beginYaml(line);
      this.#yaml.add(line, indent, this.#line);
    }
  }

  #beginYaml(line: string): YamlDocument {
    const what = FOR_PEOPLE.find(({ first }) => first.test(line))?.what;
    if (what) throw new Flaw(this.#line, `this is ${what}. ${HOW_TO_SAVE}`);
    if (/[^\P{Cc}\t]/u.test(line))
      throw new Flaw(this.#line, 'not YAML or JSON: it holds binary data, colour codes or a second encoding');
    return new YamlDocument(this.#sink, this.#parser, line, this.#line);
  }

  #endYaml(): void {
    const document = this.#yaml;
    this.#yaml = undefined;
    document?.end();
  }
}
