// Finds fields that are misspelt or wrongly indented. To pass over one would answer for another workload than was meant.

import { distance } from 'fastest-levenshtein';
import { isFields } from '../api/schema/fields.ts';
import { InputError } from '../text/input-error.ts';
import { listed, truncated } from '../text/words.ts';
import type { FieldLayout } from './known-fields.ts';

/** One of these is stray even in a part that has no layout, unless that part is FREE_FORM: a map with keys of any name. */
const DECISIVE =
  /^(affinity|containers|hostNetwork|hostPort|initContainers|limits|nodeSelector|priorityClassName|replicas|requests|resources|runtimeClassName|tolerations|topologySpreadConstraints|volumeClaimTemplates|volumes)$/;
const FREE_FORM =
  /^(annotations|labels|matchLabels|selector|nodeSelector|status|managedFields|parameters|options|volumeAttributes|ephemeralContainers)$/;

const pathTo = (path: string, key: string): string => (path ? `${path}.${key}` : key);

function homesOf(key: string, { fields }: FieldLayout, path = ''): string[] {
  const below = [...fields].flatMap(([name, part]) => (part ? homesOf(key, part, pathTo(path, name)) : []));
  return fields.has(key) ? [path || 'the top of the object', ...below] : below;
}

export function nearMissOf(key: string, names: Iterable<string>): string | undefined {
  const plain = (name: string): string =>
    name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[-_\s]/g, '');
  const apart = (name: string): number => distance(plain(key), plain(name));
  return [...names].filter((name) => apart(name) <= (name.length < 5 ? 1 : 2)).sort((a, b) => apart(a) - apart(b))[0];
}

function allNames({ fields }: FieldLayout): string[] {
  return [...fields].flatMap(([name, part]) => [name, ...(part ? allNames(part) : [])]);
}

function hintFor(key: string, here: FieldLayout | undefined, whole: FieldLayout): string | undefined {
  const meant = here && nearMissOf(key, here.fields.keys());
  if (meant) return `did you mean ${meant}?`;
  if (/^(cpu|memory)$/.test(key)) return "check its indentation: it belongs under a container's requests or limits";
  const elsewhere = nearMissOf(key, allNames(whole));
  if (elsewhere)
    return `check its indentation: ${elsewhere} belongs under ${listed(homesOf(elsewhere, whole), 2, 'or')}`;
  return DECISIVE.test(key) || key === 'parallelism' ? 'this kind has none' : undefined;
}

/** Throws for a field that is surely wrong, and returns the paths of those that a later release may have added. */
export function strayFieldsIn(object: unknown, whole: FieldLayout): string[] {
  const unknown: string[] = [];
  const visit = (value: unknown, layout: FieldLayout | undefined, path: string): void => {
    if (Array.isArray(value)) for (const [index, entry] of value.entries()) visit(entry, layout, `${path}[${index}]`);
    for (const [key, child] of isFields(value) ? Object.entries(value) : []) {
      const part = layout?.fields.get(key);
      const where = pathTo(path, truncated(key, 63));
      if (layout ? layout.fields.has(key) : !DECISIVE.test(key)) {
        if (part || !FREE_FORM.test(key)) visit(child, part, where);
        continue;
      }
      const hint = hintFor(key, layout, whole);
      // A key at the top often only holds a YAML anchor.
      const mayBeRight = layout?.grows || (layout === whole && /^(x-|[._])/.test(key));
      if (hint || !mayBeRight) throw new InputError(`${where} is not a field${hint ? `; ${hint}` : ''}`);
      unknown.push(where);
    }
  };
  visit(object, whole, '');
  return unknown;
}
