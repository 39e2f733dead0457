// The kinds that are taken from a dump: those that decisions read, and leases, which tell the time.
import { isKind, KINDS, type Kind } from '../cluster/kinds.ts';
import { MACHINE_GROUPS } from '../cluster/machine.ts';
import { RESOURCES } from '../live/resources.ts';

export type UsedKind = Kind | 'Lease';

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

function groupsOf(kind: UsedKind): readonly string[] {
  if (kind === 'Machine') return MACHINE_GROUPS;
  if (kind === 'Lease') return ['coordination.k8s.io'];
  return kind === 'Event' ? ['', 'events.k8s.io'] : [groupOf(RESOURCES[kind].apiVersion)];
}

/** Other APIs have kinds of the same name, such as Longhorn's Node and Volcano's Job. */
export function usedKind(kind: string, apiVersion: unknown): UsedKind | undefined {
  if (kind !== 'Lease' && !isKind(kind)) return undefined;
  return typeof apiVersion !== 'string' || groupsOf(kind).includes(groupOf(apiVersion)) ? kind : undefined;
}

export function pluralOf(kind: UsedKind): string {
  return kind === 'Machine' || kind === 'Lease' ? `${kind.toLowerCase()}s` : RESOURCES[kind].plural;
}

export function isNamespaced(kind: UsedKind): boolean {
  return kind === 'Machine' || kind === 'Lease' || RESOURCES[kind].namespaced;
}

const BY_PLURAL = new Map([...KINDS, 'Lease' as const].map((kind) => [pluralOf(kind), kind]));

export function kindOfPlural(plural: string, group?: string): UsedKind | undefined {
  const kind = BY_PLURAL.get(plural);
  return kind && (group === undefined || groupsOf(kind).includes(group)) ? kind : undefined;
}
