import { malformedGap } from '../cluster/malformed.ts';
import type { ClusterStore } from '../cluster/store.ts';
import type { PolicyInUse } from '../policy/in-use.ts';
import { DEFAULT_POLICY, type Policy } from '../policy/schema.ts';
import { type Kind, LENIENT_KINDS } from '../resources/kinds.ts';
import type { FoundHistory } from '../taints/history.ts';
import { decodeStream } from '../text/decode.ts';
import { InputError } from '../text/input-error.ts';
import { listed } from '../text/words.ts';
import { Contents, type Moment } from './contents.ts';
import { Coverage, type ListedFile } from './coverage.ts';
import { FileIntake } from './file-intake.ts';
import { type DumpFile, type FileReader, FileWalker, located } from './files.ts';
import { Flaw } from './flaw.ts';
import { setGaps } from './gaps.ts';
import type { FoundSnapshot } from './inventory.ts';
import { kindWithErrorsAt, placeOf } from './layout.ts';
import { DumpTooLarge } from './limits.ts';
import { costOf, type Loss, setLostGaps } from './losses.ts';
import { HOW_TO_SAVE } from './save-command.ts';
import { Scanner } from './scanner.ts';

export interface Dump {
  /** Its gaps are set. */
  readonly store: ClusterStore;
  readonly carriedPolicy: PolicyInUse | undefined;
  readonly history: FoundHistory | undefined;
  readonly newest: Moment | undefined;
  /** Files in a folder or an archive that turned out to hold nothing that we use. */
  readonly skipped: readonly string[];
  readonly losses: readonly Loss[];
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

const OPENING = 1000;

class DumpReader implements FileReader {
  readonly contents: Contents;
  readonly files: ListedFile[] = [];
  readonly snapshots: FoundSnapshot[] = [];
  readonly skipped: string[] = [];
  readonly editedSnapshots: string[] = [];
  readonly losses: Loss[] = [];
  hasWholeFile = false;
  firstRefusal: InputError | undefined;
  readonly #onProgress: DumpOptions['onProgress'];
  #characters = 0;

  constructor({ namespace = 'default', onProgress }: DumpOptions) {
    this.contents = new Contents(namespace);
    this.#onProgress = onProgress;
  }

  async read(file: DumpFile, bytes: AsyncIterable<Buffer>): Promise<void> {
    const { name, path, named } = file;
    const place = placeOf(path);
    const withErrors = named ? undefined : kindWithErrorsAt(path);
    if (withErrors) {
      const error = new InputError(`${name}: the bundle's collector lists errors here`);
      this.losses.push({ name, error, kinds: [withErrors] });
      return;
    }
    const intake = new FileIntake(this.contents, place?.impliesKind ? place.kind : undefined);
    const scanner = new Scanner(intake);
    let opening = '';
    try {
      for await (const text of decodeStream(bytes)) {
        opening ||= text.slice(0, OPENING);
        scanner.write(text);
        this.#characters += text.length;
        this.#onProgress?.(this.#characters, this.contents.objects);
      }
      scanner.end();
      if (intake.documents === 0)
        throw new Flaw(undefined, `${opening.trim() ? 'it holds no YAML or JSON' : 'it is empty'}. ${HOW_TO_SAVE}`);
    } catch (error) {
      intake.abandon();
      this.fail(file, error, opening, [...intake.kinds]);
      return;
    }
    // A file that was picked out of a layout says nothing of its neighbours.
    this.files.push({ listings: intake.listings, place: named ? undefined : place });
    this.hasWholeFile ||= intake.kinds.size > 0;
    this.snapshots.push(...intake.snapshots);
    if (intake.snapshots.some(({ intact }) => !intact)) this.editedSnapshots.push(name);
  }

  fail({ name, path, named }: DumpFile, thrown: unknown, opening?: string, seen: readonly Kind[] = []): void {
    const error = located(name, thrown);
    if (named || thrown instanceof DumpTooLarge) throw error;
    const cost = costOf(path, opening, seen);
    if (cost) this.losses.push({ name, error, ...cost });
    else {
      this.skipped.push(name);
      this.firstRefusal ??= error;
    }
  }
}

/** Each path is a file, a folder, an archive or "-". */
export async function readDump(paths: readonly string[], options: DumpOptions): Promise<Dump> {
  const reader = new DumpReader(options);
  const walker = new FileWalker(reader);
  for (const path of new Set(paths)) await walker.walk(path, options.stdin);

  const { contents, files, snapshots, skipped, losses, editedSnapshots, firstRefusal } = reader;
  if (!reader.hasWholeFile && snapshots.length === 0) {
    const names = listed(paths.map((path) => (path === '-' ? 'standard input' : path)));
    throw (
      losses[0]?.error ?? firstRefusal ?? new InputError(`${names}: there are no nodes or pods in it. ${HOW_TO_SAVE}`)
    );
  }
  const carriedPolicy = snapshots.findLast((one) => one.policy)?.policy;
  const policy = options.policy ?? carriedPolicy?.policy ?? DEFAULT_POLICY;
  const namespaces = [...contents.store.list('Namespace')].map(({ name }) => name);
  const coverage = new Coverage(files, contents.hasServedObjects, namespaces);
  setGaps(contents.store, coverage, snapshots, policy);
  setLostGaps(contents.store, losses, coverage, policy);
  // A Machine that was skipped stands in the store as unreadable, which says more than a gap would.
  const skippedMachines = malformedGap(contents.malformed.get('Machine') ?? [])?.detail;
  for (const kind of LENIENT_KINDS)
    contents.store.setGap(kind, malformedGap(contents.malformed.get(kind) ?? []) ?? contents.store.gap(kind));
  contents.store.serverVersion = snapshots.findLast((one) => one.serverVersion)?.serverVersion;
  const hasIntactSnapshot = snapshots.some(({ intact }) => intact);
  // Anyone may date an event in the future. A snapshot by itself knows better.
  const [only] =
    hasIntactSnapshot && snapshots.length === 1 && snapshots[0]?.objects === contents.objects ? snapshots : [];
  return {
    store: contents.store,
    carriedPolicy,
    history: snapshots.findLast((one) => one.history)?.history,
    newest: only ? { at: Date.parse(only.takenAt), sign: 'snapshot' } : contents.newest,
    skipped,
    losses,
    skippedMachines,
    editedSnapshots,
    hasIntactSnapshot,
  };
}
