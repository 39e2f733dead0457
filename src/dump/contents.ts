import type { V1Lease, V1Node } from '@kubernetes/client-node';
import { type ApiObject, identityOf, qualifiedName } from '../api/identity.ts';
import { check, type Fields } from '../api/schema/fields.ts';
import { AUTOSCALER } from '../api/well-known.ts';
import { describeMalformed } from '../cluster/malformed.ts';
import { ClusterStore } from '../cluster/store.ts';
import { isBuiltIn, type Kind, project, RESOURCES } from '../resources/kinds.ts';
import { messageOf } from '../text/input-error.ts';
import { latest, parseTime } from '../text/time.ts';
import { counted, truncated } from '../text/words.ts';
import { applyDefaults } from './defaults.ts';
import { Flaw } from './flaw.ts';
import { DumpTooLarge, LIMITS } from './limits.ts';

/** A time at which the cluster is known to have been running, and what shows it. */
export interface Moment {
  readonly at: number;
  readonly sign: 'node heartbeat' | 'lease renewal' | 'event' | 'snapshot';
}

function momentIn(kind: Kind, object: ApiObject): [number | undefined, Moment['sign']] | undefined {
  if (kind === 'Lease') return [parseTime((object as V1Lease).spec?.renewTime), 'lease renewal'];
  if (kind === 'Event') return [project(kind, object).at, 'event'];
  if (kind !== 'Node') return undefined;
  const heartbeats = (object as V1Node).status?.conditions?.map(({ lastHeartbeatTime }) =>
    parseTime(lastHeartbeatTime),
  );
  return [heartbeats?.reduce((a, b) => latest(a, b), undefined), 'node heartbeat'];
}

function flawIn(kind: Kind, { metadata }: ApiObject, line: number, error: unknown, mayBeCut: boolean): Flaw {
  const name = typeof metadata?.name === 'string' ? ` ${truncated(metadata.name, 253)}` : '';
  const cause = messageOf(error);
  const hint = mayBeCut && cause.endsWith('is missing') ? '; is the file cut short?' : '';
  return new Flaw(line, `in the ${kind}${name} that starts here, ${cause}${hint}`);
}

function checked(kind: Kind, written: ApiObject): ApiObject {
  const { schema } = RESOURCES[kind];
  try {
    return check(schema, written) as ApiObject;
  } catch (error) {
    // Older API servers store a StatefulSet's template unchecked, and refuse only its pods.
    const isStored = kind === 'StatefulSet' && written.metadata?.resourceVersion;
    if (isStored && messageOf(error).startsWith('spec.template.')) return schema.redact(written) as ApiObject;
    throw error;
  }
}

/** The objects of all files, each once and at its newest. */
export class Contents {
  readonly store = new ClusterStore();
  /** The custom resources that were skipped. */
  readonly malformed = new Map<Kind, string[]>();
  newest: Moment | undefined;
  objects = 0;
  hasServedObjects = false;
  readonly #namespace: string;
  readonly #versions = new Map<string, number>();

  /** `namespace` is for manifests that name none. */
  constructor(namespace: string) {
    this.#namespace = namespace;
  }

  /** Returns the object's metadata, with its defaults. */
  add(kind: Kind, written: Fields, line: number, mayBeCut = false): ApiObject['metadata'] {
    if (++this.objects > LIMITS.objects) throw new DumpTooLarge(`there are over ${counted(LIMITS.objects, 'object')}`);
    try {
      const object = checked(kind, written);
      applyDefaults(kind, object, written, this.#namespace);
      const [at, sign] = momentIn(kind, object) ?? [];
      if (at !== undefined && sign) this.witness({ at, sign });
      // Any other Lease only tells the time.
      const isKept = kind !== 'Lease' || identityOf(object).name === AUTOSCALER;
      if (isKept && this.#isNewest(kind, object)) this.store.add(kind, object);
      return object.metadata;
    } catch (error) {
      if (isBuiltIn(kind) || !this.#skip(kind, written, error)) throw flawIn(kind, written, line, error, mayBeCut);
      return written.metadata as ApiObject['metadata'];
    }
  }

  /** False for a Machine with no name, which could be that of any node. */
  #skip(kind: Kind, written: ApiObject, error: unknown): boolean {
    if (kind === 'Machine') {
      const { name, namespace = this.#namespace } = written.metadata ?? {};
      if (typeof name !== 'string' || typeof namespace !== 'string') return false;
      // It may be going, so its node must not be judged as one whose Machine was left out.
      const why = `it is malformed: ${messageOf(error)}`;
      this.store.put(kind, { name, namespace, uid: '', state: 'unreadable', why });
    }
    const description = describeMalformed(kind, written, error);
    if (!this.malformed.get(kind)?.push(description)) this.malformed.set(kind, [description]);
    return true;
  }

  witness(moment: Moment): void {
    // Go writes the year 1 for a time that was never set.
    if (moment.at > (this.newest?.at ?? 0)) this.newest = moment;
  }

  /** Where either copy has no resourceVersion, as in a manifest, the one that is read last wins. */
  #isNewest(kind: Kind, object: ApiObject): boolean {
    const key = [kind, qualifiedName(identityOf(object))].join('/');
    const version = Number(object.metadata?.resourceVersion || Number.NaN);
    this.hasServedObjects ||= !Number.isNaN(version);
    if (version < (this.#versions.get(key) ?? Number.NaN)) return false;
    this.#versions.set(key, version);
    return true;
  }
}
