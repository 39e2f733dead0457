// Finds fields that are misspelt or wrongly indented. To pass over one would answer for another workload than was meant.

import { distance } from 'fastest-levenshtein';
import { isFields } from '../api/schema/fields.ts';
import { InputError } from '../text/input-error.ts';
import { listed, truncated } from '../text/words.ts';
import type { Layout } from './known-fields.ts';

/** No part that is not looked into has these, but for the maps whose keys are anyone's to choose. */
const DECISIVE =
  /^(affinity|containers|hostNetwork|hostPort|initContainers|limits|nodeSelector|priorityClassName|replicas|requests|resources|runtimeClassName|tolerations|topologySpreadConstraints|volumeClaimTemplates|volumes)$/;
const FREE_FORM =
  /^(annotations|labels|matchLabels|selector|nodeSelector|status|managedFields|parameters|options|volumeAttributes|ephemeralContainers)$/;

const pathTo = (path: string, key: string): string => (path ? `${path}.${key}` : key);

function homesOf(key: string, { fields }: Layout, path = ''): string[] {
  const below = [...fields].flatMap(([name, part]) => (part ? homesOf(key, part, pathTo(path, name)) : []));
  return fields.has(key) ? [path || 'the top of the object', ...below] : below;
}

function nearMissOf(key: string, names: Iterable<string>): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, '');
  const apart = (name: string): number => distance(plain(key), plain(name));
  return [...names].filter((name) => apart(name) <= (name.length < 5 ? 1 : 2)).sort((a, b) => apart(a) - apart(b))[0];
}

function allNames({ fields }: Layout): string[] {
  return [...fields].flatMap(([name, part]) => [name, ...(part ? allNames(part) : [])]);
}

function hintFor(key: string, here: Layout | undefined, whole: Layout): string | undefined {
  const meant = here && nearMissOf(key, here.fields.keys());
  if (meant) return `did you mean ${meant}?`;
  const elsewhere = /^(cpu|memory)$/.test(key) ? undefined : nearMissOf(key, allNames(whole));
  if (elsewhere)
    return `check its indentation: ${elsewhere} belongs under ${listed(homesOf(elsewhere, whole), 2, 'or')}`;
  if (/^(cpu|memory)$/.test(key)) return "check its indentation: it belongs under a container's requests or limits";
  return DECISIVE.test(key) || key === 'parallelism' ? 'this kind has none' : undefined;
}

/** Throws for a field that is surely wrong, and returns the paths of those that a later release may have added. */
export function strayFieldsIn(object: unknown, whole: Layout): string[] {
  const unknown: string[] = [];
  const visit = (value: unknown, layout: Layout | undefined, path: string): void => {
    if (Array.isArray(value)) for (const [index, entry] of value.entries()) visit(entry, layout, `${path}[${index}]`);
    for (const [key, child] of isFields(value) ? Object.entries(value) : []) {
      const [part, where] = [layout?.fields.get(key), pathTo(path, truncated(key, 63))];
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
