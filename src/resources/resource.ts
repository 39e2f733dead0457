// What must be said of a kind. Live reads, watches, dumps, snapshots and the RBAC all follow from it.

import type { Identity } from '../api/identity.ts';
import type { Field, ValueOf } from '../api/schema/fields.ts';
import type { Decoder } from '../api/schema/protobuf.ts';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'patch';

/** Every supported cluster serves it. The core group is "". */
export interface BuiltInApi {
  readonly group: string;
  readonly version: string;
  /** Other groups under which a dump may hold the same objects. */
  readonly aliases?: readonly string[];
}

/** A cluster may not serve it, and then has no such objects. Discovery tells. */
export interface OptionalApi {
  /** Each that is served is read, unless the reader names one. */
  readonly groups: readonly string[];
  /** The best first. Without it, in the order that the server prefers. */
  readonly versions?: readonly string[];
}

interface Optional {
  /** The right may be withheld on purpose, so a refusal is no fault. */
  readonly optional?: boolean;
}

type Reading =
  | (Optional & {
      readonly type: 'whole';
      readonly fieldSelector?: string;
      /** A watch must see the objects that the selector leaves out too. */
      readonly watchesAll?: boolean;
    })
  /** The objects of one name, in every namespace. */
  | (Optional & { readonly type: 'by-name'; readonly name: string })
  /** For one pod or node, when it needs them. With no `by`, only a command does, so the controller has no such right. */
  | (Optional & { readonly type: 'on-demand'; readonly by?: 'get' | 'list' });

export interface Resource<Schema extends Field, Read, Kept extends Identity, Api extends BuiltInApi | OptionalApi> {
  readonly api: Api;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly reading: Reading;
  /** What the controller needs besides the verbs of its reading. */
  readonly verbs?: readonly Verb[];
  /** What it uses if it may. */
  readonly optionalVerbs?: readonly Verb[];
  /** Every field that is read. A snapshot holds these and no others. With all of them numbered, protobuf is used. */
  readonly schema: Schema;
  /** What to store it under, for a kind whose long names nothing reads. */
  readonly shortName?: (name: string) => string;
  /** Makes the slim record that decisions read. */
  readonly project: (object: Read, identity: Identity) => Kept;
}

export type AnyResource = Resource<Field, never, Identity, BuiltInApi | OptionalApi>;
export type RecordFrom<R extends AnyResource> = Readonly<ReturnType<R['project']>>;

type Declare<Base extends Field> = <Schema extends Base, Kept extends Identity, Api extends BuiltInApi | OptionalApi>(
  declaration: Resource<Schema, ValueOf<Schema>, Kept, Api>,
) => typeof declaration;

/** Only infers the types of a declaration. */
export const resource: Declare<Field> = (declaration) => declaration;
/** For a kind of many objects: a field without a number, which would turn protobuf off, does not compile. */
export const protobufResource: Declare<Field<unknown, Decoder>> = resource;

export function groupsOf({ api }: AnyResource): readonly string[] {
  return 'groups' in api ? api.groups : [api.group];
}
