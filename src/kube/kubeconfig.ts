// Reads kubeconfig files, and merges them as kubectl does.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Document, parseAllDocuments } from 'yaml';
import * as z from 'zod';
import { decodeText, noBreakSpaceHint } from '../text/decode.ts';
import { InputError, messageOf } from '../text/input-error.ts';
import { checked, optionalText } from './kubeconfig-fields.ts';

/** Its fields are checked only when it is used, so that a broken entry for another cluster stops nothing. */
export interface Entry {
  readonly name: string;
  /** Paths in the entry are relative to this file's folder. */
  readonly file: string;
  readonly fields: unknown;
}

export interface Kubeconfig {
  readonly currentContext: string | undefined;
  readonly clusters: readonly Entry[];
  readonly users: readonly Entry[];
  readonly contexts: readonly Entry[];
}

const section = z.array(z.looseObject({ name: optionalText }).nullable()).nullish();
const outline = z.object({ 'current-context': optionalText, clusters: section, users: section, contexts: section });

/** Like kubectl, it takes the first document, and lets a key be repeated. */
export function kubeconfigDocument(text: string): Document | undefined {
  const [document] = parseAllDocuments(text, { merge: true, uniqueKeys: false, logLevel: 'error' });
  const [error] = document?.errors ?? [];
  // The parser's own message may quote the file, which holds credentials.
  if (error) throw new Error(`it is not valid YAML at line ${error.linePos?.[0].line}${noBreakSpaceHint(text)}`);
  return document;
}

function readFile(path: string): Kubeconfig {
  try {
    const content = checked(outline, kubeconfigDocument(decodeText(readFileSync(path)))?.toJS() ?? {});
    const entries = (kind: 'cluster' | 'user' | 'context'): Entry[] =>
      (content[`${kind}s`] ?? []).flatMap((item) =>
        item?.name ? [{ name: item.name, file: resolve(path), fields: item[kind] ?? {} }] : [],
      );
    return {
      currentContext: content['current-context'],
      clusters: entries('cluster'),
      users: entries('user'),
      contexts: entries('context'),
    };
  } catch (error) {
    // A password that starts with * is taken for an alias, and would be named.
    const cause = error instanceof ReferenceError ? 'a value that starts with * needs quotes' : messageOf(error);
    throw new InputError(`cannot read the kubeconfig ${path}: ${cause}`);
  }
}

export function readKubeconfig(paths: readonly string[]): Kubeconfig {
  const files = paths.map(readFile);
  return {
    currentContext: files.find(({ currentContext }) => currentContext)?.currentContext,
    clusters: files.flatMap(({ clusters }) => clusters),
    users: files.flatMap(({ users }) => users),
    contexts: files.flatMap(({ contexts }) => contexts),
  };
}

/** The first entry of a name wins whole. */
export function entryNamed(entries: readonly Entry[], name: string | undefined): Entry | undefined {
  return entries.find((entry) => entry.name === name);
}

export function fieldsOf<T>({ name, file, fields }: Entry, schema: z.ZodType<T>): T {
  try {
    return checked(schema, fields);
  } catch (error) {
    throw new InputError(`cannot read the kubeconfig ${file}: in "${name}", ${messageOf(error)}`);
  }
}
