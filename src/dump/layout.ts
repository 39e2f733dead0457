// What a file's place in a folder or an archive says about it.

import { type Kind, LENIENT_KINDS } from '../resources/kinds.ts';
import { kindOfPlural } from './used-kinds.ts';

export interface Place {
  /** Undefined for one that we do not use. */
  readonly kind: Kind | undefined;
  readonly namespace: string | undefined;
  /** All objects of this kind, in this namespace if it has one, are in this file or beside it. */
  readonly isGathered?: boolean;
  /** Its objects may not say what kind they are. */
  readonly impliesKind?: boolean;
  /** No other tool lays files out so, and one of a kind that we do not use is never parsed. */
  readonly isCertain?: boolean;
}

type Layout = Omit<Place, 'kind' | 'namespace'> & { readonly pattern: RegExp };

const READABLE = /\.(json|jsonl|ndjson|ya?ml|txt)(\.gz)?$/i;
const NAMESPACE = '(?<namespace>[^/]+)';

function layout(path: string, traits: Omit<Layout, 'pattern'> = {}): Layout {
  return { pattern: new RegExp(`(?:^|/)${path}(?:\\.gz)?$`), ...traits };
}

const LAYOUTS = [
  // must-gather
  layout(
    `(?:namespaces/${NAMESPACE}|cluster-scoped-resources)/(?<group>core|apps|batch|autoscaling|policy|[^/]+\\.[^/]+)/(?<name>[a-z0-9]+)(?:/[^/]+)?\\.yaml`,
    { isGathered: true, isCertain: true },
  ),
  // troubleshoot.sh
  layout(`custom-resources/(?<name>[a-z0-9]+)\\.(?<group>[^/]+?)(?:/${NAMESPACE})?\\.(?:json|yaml)`),
  layout(`cluster-resources/(?<name>[a-z-]+)(?:/${NAMESPACE})?\\.json`, { impliesKind: true }),
  // OpenShift Insights, which saves only some pods and volumes
  layout('config/(?:storage/)?(?<name>node|storageclasses)/[^/]+\\.json', { isGathered: true, impliesKind: true }),
  layout(`(?:config/(?=machines/|machineautoscalers/)|(?=machinesets/))(?<name>\\w+)/${NAMESPACE}/[^/]+\\.json`, {
    isGathered: true,
  }),
  layout(`config/(?<name>pod|persistentvolumes)(?:/${NAMESPACE})?/[^/]+\\.json`, { impliesKind: true }),
  layout(`conditional/namespaces/${NAMESPACE}/(?<name>pods)/[^/]+/[^/]+\\.json`, { impliesKind: true }),
  // cluster-info dump. The namespace is only a guess, until the file turns out to hold a typed list.
  layout(
    `${NAMESPACE}/(?<name>pods|events|replication-controllers|daemonsets|deployments|replicasets)\\.(?:json|yaml)`,
  ),
];

const SHORT_NAMES = new Map([
  ['pvs', 'persistentvolumes'],
  ['pvcs', 'persistentvolumeclaims'],
]);

const withSlashes = (path: string): string => path.replaceAll('\\', '/');
const baseName = (path: string): string => withSlashes(path).split('/').at(-1) ?? '';

/** From the name of a file or a folder, such as "storage-classes" or "node". */
function kindCalled(name: string, group?: string): Kind | undefined {
  const plural = SHORT_NAMES.get(name) ?? name.replaceAll('-', '').replace(/s?$/, 's');
  return kindOfPlural(plural, group === 'core' ? '' : group);
}

export function placeOf(path: string): Place | undefined {
  for (const { pattern, ...traits } of LAYOUTS) {
    const { name, group, namespace } = pattern.exec(withSlashes(path))?.groups ?? {};
    const kind = name === undefined ? undefined : kindCalled(name, group);
    if (kind || group) return { ...traits, kind, namespace };
  }
  return undefined;
}

/** False of logs, and of a must-gather's files of kinds that we do not use, its Secrets among them. */
export function isWorthReading(path: string): boolean {
  const name = baseName(path);
  if (!READABLE.test(name) || name.startsWith('.') || name.startsWith('logs.txt')) return false;
  const place = placeOf(path);
  return !place?.isCertain || place.kind !== undefined;
}

/** The kind that the path alone says the file should hold. Prow names its files RESOURCE.json or RESOURCE.GROUP.json. */
export function promisedKind(path: string): Kind | undefined {
  const place = placeOf(path);
  if (place) return place.kind;
  const [, plural = '', group] = /^(\w+)(?:\.(.+))?\.(?:json|ya?ml)(?:\.gz)?$/.exec(baseName(path)) ?? [];
  const kind = kindOfPlural(plural, group);
  // Many a tool keeps its own settings in a nodepools.yaml, and kubectl prints nothing for a CRD that is not installed.
  return kind && !LENIENT_KINDS.includes(kind) ? kind : undefined;
}

/** troubleshoot.sh writes RESOURCE-errors.json where it could not list them all. */
export function kindWithErrorsAt(path: string): Kind | undefined {
  const name = /(?:^|\/)cluster-resources\/([a-z-]+)-errors\.json$/.exec(withSlashes(path))?.[1];
  return name === undefined ? undefined : kindCalled(name);
}
