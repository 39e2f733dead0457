// The files of a folder or an archive that cannot be read, and the gaps that they leave.

import { statusConfigMaps } from '../autoscaler/whereabouts.ts';
import type { ClusterStore } from '../cluster/store.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import { isKind, KINDS, type Kind, RESOURCES } from '../resources/kinds.ts';
import type { InputError } from '../text/input-error.ts';
import { listed } from '../text/words.ts';
import type { Coverage } from './coverage.ts';
import { machinesNamedIn } from './gaps.ts';
import { placeOf, promisedKind } from './layout.ts';

interface Cost {
  /** Those that it is known to have held. */
  readonly kinds: readonly Kind[];
  readonly namespace?: string;
  /** Nothing says what else it held. */
  readonly mayHoldAny?: boolean;
}

export interface Loss extends Cost {
  readonly name: string;
  /** Names the file, the line and the cause. */
  readonly error: InputError;
}

/** How the files that kubectl writes begin. One that begins so and then fails is damaged, not foreign. */
const OBJECT_START = /^\s*(?:(?:#.*|---)\n\s*)*[[{\s-]*"?(?:apiVersion|kind)"?:/;
const OWN_KIND = /^(?:(?!items)[^[])*?\bkind"?: *"?(\w+?)(?:List)?["\n]/;
const EVIDENCE: readonly Kind[] = ['Node', 'Pod', 'Event', 'ConfigMap', 'Machine'];

function looksLikeOurs(opening: string): boolean {
  const kind = OWN_KIND.exec(opening)?.[1] ?? 'List';
  return OBJECT_START.test(opening) && (kind === 'List' || isKind(kind));
}

/** Undefined for a file of no interest. `opening` is undefined if none of it could be read. */
export function costOf(path: string, opening: string | undefined, seen: readonly Kind[]): Cost | undefined {
  const [place, promised] = [placeOf(path), promisedKind(path)];
  if (promised) return { kinds: [...new Set([promised, ...seen])], namespace: place?.namespace };
  const mayBeOurs = !place && (opening === undefined || looksLikeOurs(opening));
  return mayBeOurs || seen.length > 0 ? { kinds: seen, mayHoldAny: true } : undefined;
}

/** Without the advice that follows it. */
export function causeOf({ error }: Loss): string {
  return error.message.replace(/\. (Save|To save)\b.*/s, '');
}

/** Of these kinds only particular objects are looked up, so it is enough that other files hold those. */
function isMadeUpFor(kind: Kind, view: ClusterView, policy: Policy): boolean {
  if (kind === 'ConfigMap')
    return statusConfigMaps(view, policy).some(({ namespace }) => policy.autoscaler.namespaces.includes(namespace));
  if (kind !== 'Machine') return false;
  return !view.gap(kind) && machinesNamedIn(view).every(({ name, namespace }) => view.get(kind, name, namespace));
}

/** What was lost may have shown a scale-down, so it counts as a read that was refused, and not as one never made. */
export function setLostGaps(store: ClusterStore, losses: readonly Loss[], coverage: Coverage, policy: Policy): void {
  for (const kind of KINDS) {
    const isWanted = EVIDENCE.includes(kind) && store.gap(kind) !== undefined;
    const certain = losses.filter(({ kinds }) => kinds.includes(kind));
    const lost = certain.length > 0 ? certain : losses.filter(({ mayHoldAny }) => mayHoldAny && isWanted);
    const [first] = lost;
    if (!first || isMadeUpFor(kind, store, policy)) continue;
    const which = lost === certain ? 'the' : 'any';
    const names = listed(lost.map(({ name }) => name));
    const detail = `${which} ${RESOURCES[kind].plural} in ${names} were skipped`;
    const namespaces = coverage.namespaces(kind).filter((name) => lost.every(({ namespace }) => namespace !== name));
    // A command that cannot answer without these ends here, and prints no note that would give the cause.
    const isFatal = (kind === 'Node' || kind === 'Pod') && store.count(kind) === 0;
    store.setGap(
      kind,
      isFatal
        ? { type: 'unreadable', detail: `no ${RESOURCES[kind].plural} can be read (${causeOf(first)})` }
        : { type: 'partial', detail, namespaces, denied: true },
    );
  }
}
