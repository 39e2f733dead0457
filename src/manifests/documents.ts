// From the paths that a user gives to the objects in them, each with its file and line.

import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type Fields, isFields } from '../api/schema/fields.ts';
import { located } from '../dump/files.ts';
import { Flaw } from '../dump/flaw.ts';
import { Scanner } from '../dump/scanner.ts';
import { decodeText } from '../text/decode.ts';
import { InputError } from '../text/input-error.ts';
import { shellCommand } from '../text/shell.ts';

export interface ManifestFile {
  readonly name: string;
  /** The user named it, whereas a folder may hold files of any sort. */
  readonly isNamed: boolean;
  readonly text: string;
}

export interface Document {
  readonly value: unknown;
  readonly line: number;
}

export const STDIN = 'standard input';

const RENDERERS = [
  { file: /^Chart\.yaml$/, what: 'a Helm chart', command: ['helm', 'template'] },
  { file: /^kustomization(\.ya?ml)?$/i, what: 'a kustomization', command: ['kustomize', 'build'] },
];

async function* filesUnder(folder: string): AsyncIterable<ManifestFile> {
  const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const renderer = RENDERERS.find(({ file }) => entries.some(({ name }) => file.test(name)));
  if (renderer) {
    const command = `${shellCommand(...renderer.command, folder)} | taintwarden what-if -`;
    throw new InputError(`${folder} is ${renderer.what}, whose files are not what gets applied. Run:\n  ${command}`);
  }
  for (const entry of entries.filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')) {
    const name = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesUnder(name);
    else if (/\.(ya?ml|json)$/i.test(name)) yield { name, isNamed: false, text: decodeText(await readFile(name)) };
  }
}

/** Each path is a file, a folder or "-". */
export async function* filesAt(paths: readonly string[], stdin: NodeJS.ReadableStream): AsyncIterable<ManifestFile> {
  for (const path of new Set(paths)) {
    const name = path === '-' ? STDIN : path;
    try {
      if (path !== '-' && (await stat(path)).isDirectory()) yield* filesUnder(path);
      else yield { name, isNamed: true, text: decodeText(await (path === '-' ? buffer(stdin) : readFile(path))) };
    } catch (error) {
      throw located((error as NodeJS.ErrnoException).path ?? name, error);
    }
  }
}

/** The items of a typed list need not say their kind. */
function withKindOf(list: Fields, item: unknown): unknown {
  const kind = String(list.kind).replace(/List$/, '');
  return isFields(item) && kind ? { apiVersion: list.apiVersion, kind, ...item } : item;
}

/** A chart's helpers often write one label twice. YAML forbids that, but where both have one value it is not ambiguous. */
function withoutRepeatedLabels(text: string): string {
  return text.replace(/^( *)(?:labels|matchLabels|annotations|selector):\n(\1 +)\S.*\n(?:\2\S.*\n|\n)+/gm, (block) =>
    block
      .split('\n')
      .map((line, at, lines) => (/: [^|>]/.test(line) && lines.indexOf(line) < at ? '' : line))
      .join('\n'),
  );
}

/** A list gives way to its items, and an empty document to nothing. */
export function documentsIn(text: string): Document[] {
  const found: Document[] = [];
  const take = ({ value, line }: Document, streamed: readonly Document[] = []): void => {
    const isList = isFields(value) && /List$/.test(String(value.kind)) && ('items' in value || streamed.length > 0);
    if (isList) {
      const inline = Array.isArray(value.items) ? value.items.map((item) => ({ value: item, line })) : [];
      for (const item of [...streamed, ...inline]) take({ ...item, value: withKindOf(value, item.value) });
    } else if (value !== null && value !== undefined && JSON.stringify(value) !== '{}') found.push({ value, line });
  };
  let items: Document[] = [];
  const scanner = new Scanner({
    beginItems: () => {},
    item: (value, line) => items.push({ value, line }),
    endDocument(value, line) {
      take({ value, line }, items);
      items = [];
    },
  });
  scanner.write(withoutRepeatedLabels(text));
  scanner.end();
  return found;
}

/** Such a mark may rightly stand in a ConfigMap or a command, so it is blamed only for a file that fails. */
export function blamingTemplate(error: unknown, text: string): unknown {
  if (!(error instanceof Flaw)) return error;
  const after = text.split('\n').slice((error.line ?? 1) - 1);
  const isMarked = (line: string): boolean => /^\s*(- )?([\w./-]+:\s+)?["']?[\w.:/-]*(\{\{|\{%|\$\{)/.test(line);
  const end = after.findIndex((line) => line.startsWith('---'));
  const hint =
    'It looks like a template that has not been rendered: pipe in the output of helm template, envsubst or the like';
  return after.slice(0, end < 0 ? undefined : end).some(isMarked)
    ? new Flaw(error.line, `${error.message}. ${hint}`)
    : error;
}
