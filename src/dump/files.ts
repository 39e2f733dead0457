// From the paths that a user gives to the files behind them: folders, archives and gzip.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { InputError, messageOf } from '../text/input-error.ts';
import { counted } from '../text/words.ts';
import { Flaw } from './flaw.ts';
import { isWorthReading } from './layout.ts';
import { DumpTooLarge, LIMITS, MIB } from './limits.ts';

type Bytes = AsyncIterable<Buffer>;

export interface DumpFile {
  /** For messages. */
  readonly name: string;
  /** Its place on disk or in its archive, from which a layout can be told. */
  readonly path: string;
  /** The user named it, whereas a folder or an archive may hold files of any sort. */
  readonly named: boolean;
}

export interface FileReader {
  read(file: DumpFile, bytes: Bytes): Promise<void>;
  /** The file cannot be opened. Throws if the dump cannot do without it. */
  fail(file: DumpFile, error: unknown): void;
}

const TAR_BLOCK = 512;
const ARCHIVE_NAME = /\.(tar|tar\.gz|tgz)$/i;
const OTHER_PACKINGS = { zip: '504b0304', xz: 'fd377a585a00', zstd: '28b52ffd', bzip2: '425a68', '7z': '377abcaf' };
const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'you may not read it',
  Z_BUF_ERROR: 'the file seems cut short: its gzip data ends early. Save or copy it again',
  'Unexpected end of data': 'the archive seems cut short. Save or copy it again',
  Z_DATA_ERROR: 'its gzip data is damaged. Save or copy it again',
};

/** Puts the file's name, and the line where there is one, before what went wrong. */
export function located(name: string, error: unknown): InputError {
  if (error instanceof Flaw) return new InputError(`${name}${error.line ? `:${error.line}` : ''}: ${error.message}`);
  if (error instanceof InputError) return error;
  const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? messageOf(error)];
  return new InputError(`${name}: ${cause ?? `cannot be read: ${messageOf(error)}`}`);
}

/** The first bytes, and then all of them, with those first bytes in one chunk. */
async function peek(bytes: Bytes): Promise<[head: Buffer, all: Bytes]> {
  const iterator = bytes[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < TAR_BLOCK) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): Bytes {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head, all()];
}

/**
 * For a reader that may stop early. The stream stays open, since to destroy an entry would destroy its archive.
 * Reads take turns, and an error is thrown again at each, so that a broken archive never passes for one bad entry.
 */
function leftOpen(stream: AsyncIterable<unknown>): Bytes {
  const iterator = stream[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
  let last: Promise<IteratorResult<Buffer>> | undefined;
  const next = (): Promise<IteratorResult<Buffer>> => {
    last = last?.then(() => iterator.next()) ?? iterator.next();
    return last;
  };
  return { [Symbol.asyncIterator]: () => ({ next }) };
}

/** A link that leads nowhere is opened all the same, so that it fails as any other file does. */
async function mayBeFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() ?? true;
}

/** Hands files to a reader one after another, and keeps them all within the limits. */
export class FileWalker {
  readonly #reader: FileReader;
  #files = 0;
  #stored = 0;
  #inflated = 0;

  constructor(reader: FileReader) {
    this.#reader = reader;
  }

  async walk(path: string, stdin: () => Bytes): Promise<void> {
    const name = path === '-' ? 'standard input' : path;
    try {
      if (path === '-') await this.#unpack({ name, path: '', named: true }, this.#metered(stdin(), 'stored'));
      else if ((await stat(path)).isDirectory()) await this.#walkFolder(path, true);
      else await this.#open(path, true);
    } catch (error) {
      throw located(name, error);
    }
  }

  async #walkFolder(folder: string, isTop: boolean): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      this.#countFile();
      // Archives further down are other tools' own, such as the anonymised one of OpenShift's Insights.
      const wanted = isWorthReading(resolve(path)) || (isTop && ARCHIVE_NAME.test(path));
      try {
        if (entry.isDirectory() && !entry.name.startsWith('.')) await this.#walkFolder(path, false);
        else if (wanted && (await mayBeFile(path))) await this.#open(path, false);
      } catch (error) {
        throw located(path, error);
      }
    }
  }

  async #open(path: string, named: boolean): Promise<void> {
    const stream = createReadStream(path);
    try {
      await this.#unpack({ name: path, path: resolve(path), named }, this.#metered(stream, 'stored'));
    } finally {
      stream.destroy();
    }
  }

  async #unpack(file: DumpFile, stored: Bytes, inArchive = false): Promise<void> {
    const opened = await this.#inflate(stored).catch((error) => this.#reader.fail(file, error));
    if (!opened) return;
    const [head, bytes] = opened;
    if (head.toString('latin1', 257, 262) === 'ustar' && !inArchive) await this.#walkArchive(file.name, bytes);
    else await this.#reader.read(file, bytes);
  }

  async #inflate(stored: Bytes): Promise<[head: Buffer, all: Bytes]> {
    let [head, bytes] = await peek(stored);
    if (head[0] === 0x1f && head[1] === 0x8b) {
      const inflated = pipeline(Readable.from(bytes, { objectMode: false }), createGunzip(), () => {});
      [head, bytes] = await peek(this.#metered(inflated, 'inflated'));
    }
    const packing = Object.entries(OTHER_PACKINGS).find(([, magic]) => head.toString('hex', 0, 6).startsWith(magic));
    if (packing) throw new Flaw(undefined, `this is a ${packing[0]} file; unpack it, and give the result to -f`);
    return [head, bytes];
  }

  /** Nothing is written to disk, so an entry's name is only ever text. */
  async #walkArchive(archiveName: string, bytes: Bytes): Promise<void> {
    const archive = extract();
    Readable.from(bytes, { objectMode: false })
      .on('error', (error) => archive.destroy(error))
      .pipe(archive);
    for await (const entry of archive) {
      const { name: path, type } = entry.header;
      const name = `${archiveName}: ${path}`;
      const content = leftOpen(entry);
      this.#countFile();
      try {
        if (type === 'file' && isWorthReading(path)) await this.#unpack({ name, path, named: false }, content, true);
        for await (const _unread of content);
      } catch (error) {
        throw located(name, error);
      }
    }
  }

  async *#metered(bytes: Bytes, origin: 'stored' | 'inflated'): Bytes {
    for await (const chunk of bytes) {
      if (origin === 'stored') this.#stored += chunk.length;
      else this.#inflated += chunk.length;
      if (this.#inflated > Math.max(LIMITS.compressionFloor, this.#stored * LIMITS.compressionRatio))
        throw new DumpTooLarge(`it unpacks to over ${LIMITS.compressionRatio} times its size`);
      if (Math.max(this.#stored, this.#inflated) > LIMITS.bytes)
        throw new DumpTooLarge(`there are over ${LIMITS.bytes / MIB / 1024} GiB to read`);
      yield chunk;
    }
  }

  #countFile(): void {
    if (++this.#files > LIMITS.files) throw new DumpTooLarge(`there are over ${counted(LIMITS.files, 'file')}`);
  }
}
