import { malformedGap } from '../cluster/malformed.ts';
import type { ClusterStore } from '../cluster/store.ts';
import type { PolicyInUse } from '../policy/in-use.ts';
import { DEFAULT_POLICY, type Policy } from '../policy/schema.ts';
import { LENIENT_KINDS } from '../resources/kinds.ts';
import type { FoundHistory } from '../taints/history.ts';
import { decodeStream } from '../text/decode.ts';
import { InputError } from '../text/input-error.ts';
import { listed } from '../text/words.ts';
import { Contents, type Moment } from './contents.ts';
import { Coverage, type ListedFile } from './coverage.ts';
import { FileIntake } from './file-intake.ts';
import { type DumpFile, FileWalker, located } from './files.ts';
import { Flaw } from './flaw.ts';
import { setGaps } from './gaps.ts';
import type { FoundSnapshot } from './inventory.ts';
import { groupKindAt, placeOf, promisesObjects } from './layout.ts';
import { DumpTooLarge } from './limits.ts';
import { HOW_TO_SAVE } from './save-command.ts';
import { Scanner } from './scanner.ts';

export interface Dump {
  /** Its gaps are set. */
  readonly store: ClusterStore;
  readonly carriedPolicy: PolicyInUse | undefined;
  readonly history: FoundHistory | undefined;
  readonly newest: Moment | undefined;
  /** Files in a folder or an archive that turned out not to hold Kubernetes objects. */
  readonly skipped: readonly string[];
  /** Says which Machines are malformed, if any is. */
  readonly skippedMachines: string | undefined;
  readonly editedSnapshots: readonly string[];
  readonly hasIntactSnapshot: boolean;
}

interface DumpOptions {
  /** It overrides a snapshot's. */
  readonly policy?: Policy;
  /** For manifests that name none. */
  readonly namespace?: string;
  readonly stdin: () => AsyncIterable<Buffer>;
  readonly onProgress?: (characters: number, objects: number) => void;
}

/** How the files that kubectl writes begin. One that begins so and then fails is damaged, not foreign. */
const OBJECT_START = /^\s*(?:(?:#.*|---)\n\s*)*[[{\s-]*"?(?:apiVersion|kind)"?:/;
const OPENING = 1000;

class DumpReader {
  readonly contents: Contents;
  readonly files: ListedFile[] = [];
  readonly snapshots: FoundSnapshot[] = [];
  readonly skipped: string[] = [];
  readonly editedSnapshots: string[] = [];
  firstRefusal: InputError | undefined;
  readonly #onProgress: DumpOptions['onProgress'];
  #characters = 0;

  constructor({ namespace = 'default', onProgress }: DumpOptions) {
    this.contents = new Contents(namespace);
    this.#onProgress = onProgress;
  }

  async read({ name, path, named, bytes }: DumpFile): Promise<void> {
    const intake = new FileIntake(this.contents);
    const scanner = new Scanner(intake);
    const objectsBefore = this.contents.objects;
    let opening = '';
    try {
      for await (const text of decodeStream(bytes)) {
        opening ||= text.slice(0, OPENING);
        scanner.write(text);
        this.#characters += text.length;
        this.#onProgress?.(this.#characters, this.contents.objects);
      }
      scanner.end();
      if (scanner.endedInYaml) intake.checkLastObject();
      if (intake.documents === 0)
        throw new Flaw(undefined, `${opening.trim() ? 'it holds no YAML or JSON' : 'it is empty'}. ${HOW_TO_SAVE}`);
    } catch (error) {
      const groupKind = named ? undefined : groupKindAt(path);
      if (groupKind && error instanceof Flaw && !(error instanceof DumpTooLarge)) {
        this.contents.noteMalformed(groupKind, `the file ${name}`);
        return;
      }
      const isOurs = promisesObjects(path) || OBJECT_START.test(opening) || this.contents.objects > objectsBefore;
      if (named || isOurs || !(error instanceof Flaw) || error instanceof DumpTooLarge) throw located(name, error);
      this.skipped.push(name);
      this.firstRefusal ??= located(name, error);
      return;
    }
    // A file that was picked out of a layout says nothing of its neighbours.
    this.files.push({ listings: intake.listings, place: named ? undefined : placeOf(path) });
    this.snapshots.push(...intake.snapshots);
    if (intake.snapshots.some(({ intact }) => !intact)) this.editedSnapshots.push(name);
  }
}

/** Each path is a file, a folder, an archive or "-". */
export async function readDump(paths: readonly string[], options: DumpOptions): Promise<Dump> {
  const reader = new DumpReader(options);
  const walker = new FileWalker((file) => reader.read(file));
  for (const path of new Set(paths)) await walker.walk(path, options.stdin);

  const { contents, files, snapshots, skipped, editedSnapshots, firstRefusal } = reader;
  if (contents.objects === 0 && snapshots.length === 0) {
    const names = listed(paths.map((path) => (path === '-' ? 'standard input' : path)));
    throw firstRefusal ?? new InputError(`${names}: there are no nodes or pods in it. ${HOW_TO_SAVE}`);
  }
  const carriedPolicy = snapshots.findLast((one) => one.policy)?.policy;
  const policy = options.policy ?? carriedPolicy?.policy ?? DEFAULT_POLICY;
  setGaps(contents.store, new Coverage(files, contents.hasServedObjects), snapshots, policy);
  // A Machine that was skipped stands in the store as unreadable, which says more than a gap would.
  const skippedMachines = malformedGap(contents.malformed.get('Machine') ?? [])?.detail;
  for (const kind of LENIENT_KINDS)
    contents.store.setGap(kind, malformedGap(contents.malformed.get(kind) ?? []) ?? contents.store.gap(kind));
  contents.store.serverVersion = snapshots.findLast((one) => one.serverVersion)?.serverVersion;
  const hasIntactSnapshot = snapshots.some(({ intact }) => intact);
  return {
    store: contents.store,
    carriedPolicy,
    history: snapshots.findLast((one) => one.history)?.history,
    newest: contents.newest,
    skipped,
    skippedMachines,
    editedSnapshots,
    hasIntactSnapshot,
  };
}
