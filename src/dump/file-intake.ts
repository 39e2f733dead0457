// Takes the objects out of one file's documents, and notes how they were listed.

import { type Fields, isFields } from '../api/schema/fields.ts';
import type { Kind } from '../resources/kinds.ts';
import type { Contents } from './contents.ts';
import { Listing } from './coverage.ts';
import { BARE_LIST, type DocumentSink } from './document-sink.ts';
import { cutShort, Flaw } from './flaw.ts';
import { type FoundSnapshot, INVENTORY_KEY, inventorySchema } from './inventory.ts';
import { LIMITS, MIB, pastLimit } from './limits.ts';
import { usedKind } from './used-kinds.ts';

const PHASES = ['Pending', 'Running', 'Succeeded', 'Failed', 'Unknown'];

function kindOf(value: unknown): string | undefined {
  return isFields(value) && typeof value.kind === 'string' ? value.kind : undefined;
}

function metadataOf({ metadata }: Fields): Fields {
  return isFields(metadata) ? metadata : {};
}

/** "Pod" for a PodList, and "" for a List. */
function itemKindOf(list: unknown): string | undefined {
  return /^(\w*)List$/.exec(kindOf(list) ?? '')?.[1];
}

export class FileIntake implements DocumentSink {
  readonly snapshots: FoundSnapshot[] = [];
  /** Those of its objects that we use. */
  readonly kinds = new Set<Kind>();
  documents = 0;
  readonly #contents: Contents;
  readonly #impliedKind: Kind | undefined;
  readonly #lists: Listing[] = [];
  readonly #loose = new Listing();
  #open: { readonly listing: Listing; readonly head: unknown } | undefined;
  /** kubectl's YAML puts a typed list's kind after its items. Until then they wait, as bytes outside the heap. */
  #held: { readonly json: Buffer; readonly line: number }[] = [];
  #heldSize = 0;
  #nodesHaveConditions = false;
  #mayBeCut = false;
  #last: { readonly kind: Kind | undefined; readonly object: Fields; readonly line: number } | undefined;

  /** `impliedKind` is for objects that do not say theirs. */
  constructor(contents: Contents, impliedKind?: Kind) {
    this.#contents = contents;
    this.#impliedKind = impliedKind;
  }

  /** One object alone was asked for by name, and says nothing of its fellows. */
  get listings(): readonly Listing[] {
    return this.#loose.size > 1 ? [...this.#lists, this.#loose] : this.#lists;
  }

  beginItems(head: unknown): void {
    this.#open = { listing: new Listing(), head };
  }

  item(value: unknown, line: number): void {
    if (!isFields(value) || !this.#open) throw new Flaw(line, 'an item of the list is empty, or not an object');
    if (kindOf(value) !== undefined || itemKindOf(this.#open.head) !== undefined) {
      this.#take(value, line, this.#open.listing, this.#open.head);
      return;
    }
    const json = Buffer.from(JSON.stringify(value));
    this.#held.push({ json, line });
    this.#heldSize += json.length;
    if (this.#heldSize > LIMITS.heldItems)
      throw pastLimit(`over ${LIMITS.heldItems / MIB} MiB of items come before their list's kind`, line);
  }

  endDocument(value: unknown, line: number, isClosed = false): void {
    const listing = this.#open?.listing;
    this.#open = undefined;
    if (!isFields(value)) throw new Flaw(line, 'this is not a Kubernetes object in YAML or JSON');
    const isList =
      listing || ((Object.hasOwn(value, 'items') || itemKindOf(value) !== undefined) && !metadataOf(value).name);
    if (isList && !listing && !('items' in value)) throw this.#lacking(line, 'the list has no items');
    if (isList) this.#endList(isClosed ? { ...BARE_LIST, ...value } : value, line, listing, isClosed);
    else this.#take(value, line, this.#loose, undefined);
    if (this.#mayBeCut) this.#checkLastObject();
    this.documents++;
  }

  nearOpenEnd(): void {
    this.#mayBeCut = true;
    this.#last = undefined;
  }

  /** The file has failed. An object that may have lost its end is worse than none. */
  abandon(): void {
    if (this.#mayBeCut && this.#last?.kind) this.#contents.store.remove(this.#last.kind, this.#last.object);
  }

  #lacking(line: number, what: string): Flaw {
    return this.#mayBeCut ? cutShort(line, what) : new Flaw(line, what);
  }

  /** Nothing marks the end of YAML, so a cut shows only in what the last object lacks. Its status comes last. */
  #checkLastObject(): void {
    if (!this.#last) return;
    const { kind, object, line } = this.#last;
    const { name, resourceVersion } = metadataOf(object);
    if (!name && object.kind !== 'Config' && !String(object.apiVersion).includes('.'))
      throw cutShort(line, 'its last object has no name');
    const status = isFields(object.status) ? object.status : {};
    if (kind === 'Pod' && resourceVersion && !PHASES.includes(String(status.phase)))
      throw cutShort(line, 'its last Pod has no status.phase');
    const isReported = status.conditions || status.nodeInfo;
    if (kind === 'Node' && (resourceVersion || this.#nodesHaveConditions) && !isReported)
      throw cutShort(line, 'its last Node has no status.conditions');
  }

  #endList(list: Fields, line: number, listing = new Listing(), isClosed = false): void {
    const itemKind = itemKindOf(list);
    // Only its last field can have lost its end.
    if (itemKind === undefined && Object.keys(list).slice(0, -1).includes('kind'))
      throw new Flaw(line, 'the kind of the list that starts here should be List, or one such as PodList');
    if (itemKind === undefined)
      throw this.#lacking(line, 'the list that starts here has no "kind: List" after its items');
    // A field after the items shows that they are all there.
    const isWhole = isClosed || Object.keys(list).slice(0, -1).includes('items');
    if (isWhole) this.#mayBeCut = false;
    const inline = list.items ?? [];
    if (!Array.isArray(inline)) throw new Flaw(line, 'the items of the list that starts here are not a list');
    for (const item of inline) this.#take(item, line, listing, list);
    for (const held of this.#held) this.#take(JSON.parse(held.json.toString()), held.line, listing, list);
    this.#held = [];
    this.#heldSize = 0;
    if (listing.size === 0 && list.items === null && itemKind === '' && !isWhole)
      throw this.#lacking(line, 'the list has no items');

    const used = usedKind(itemKind || (this.#impliedKind ?? ''), list.apiVersion);
    if (used) listing.kinds.add(used);
    listing.itemKind = itemKind || undefined;
    listing.isPage = Boolean(metadataOf(list).continue);
    if (!this.#isSnapshot(list, listing, line)) this.#lists.push(listing);
  }

  #isSnapshot(list: Fields, { size }: Listing, line: number): boolean {
    if (list[INVENTORY_KEY] === undefined) return false;
    const { data, error } = inventorySchema.safeParse(list[INVENTORY_KEY]);
    if (!data) {
      const field = [INVENTORY_KEY, ...(error.issues[0]?.path ?? [])].join('.');
      throw new Flaw(line, `the snapshot's field ${field} is damaged, or from a newer version`);
    }
    this.#contents.witness({ at: Date.parse(data.takenAt), sign: 'snapshot' });
    this.snapshots.push({ ...data, intact: data.objects === size });
    return data.objects === size;
  }

  #take(object: unknown, line: number, listing: Listing, list: unknown): void {
    const kind = kindOf(object) ?? (itemKindOf(list) || this.#impliedKind);
    if (!isFields(object) || !kind) {
      if (isFields(object) && 'apiVersion' in object)
        throw this.#lacking(line, 'the object that starts here has no kind');
      throw new Flaw(line, 'this is not a Kubernetes object: it has no kind');
    }
    if (itemKindOf(object) !== undefined && Array.isArray(object.items)) {
      // `jq -s` puts whole lists in an array.
      this.#endList(object, line, new Listing(), !this.#mayBeCut);
      return;
    }
    const used = usedKind(
      kind,
      kindOf(object) ? object.apiVersion : (object.apiVersion ?? (list as Fields | undefined)?.apiVersion),
    );
    if (used) {
      // A MachineSet's API group is part of its record, and the items of a typed list may not say it.
      if (isFields(list) && itemKindOf(list)) object.apiVersion ??= list.apiVersion;
      this.kinds.add(used);
      object.metadata = this.#contents.add(used, object, line, this.#mayBeCut);
      listing.kinds.add(used);
    }
    const { namespace, resourceVersion } = metadataOf(object);
    if (resourceVersion) listing.served++;
    if (typeof namespace === 'string') listing.namespaces.add(namespace);
    listing.size++;
    if (used === 'Node' && isFields(object.status) && object.status.conditions) this.#nodesHaveConditions = true;
    this.#last = { kind: used, object, line };
  }
}
