import type { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import type { Decoder } from '../api/schema/protobuf.ts';
import { BodyBuffer } from './body-buffer.ts';
import type { KubeClient, Query } from './client.ts';
import { decodeList, followList } from './protobuf.ts';

export interface Collection {
  readonly path: string;
  readonly query?: Query;
  readonly pageSize?: number;
  /** The caller can do without it, so a page gets no more time than any other call. */
  readonly isDispensable?: boolean;
  /** How long each page may wait out 429s, in place of the client's usual time. */
  readonly patience?: number;
  /** Decodes one item. With it, lists and watches are asked for in protobuf, which costs both ends a fraction of JSON. */
  readonly protobuf?: Decoder;
  /**
   * The list may come from the API server's cache, which costs it a third of the CPU that pages from etcd do. The cache
   * can lag, and it ignores the page size, so a long list needs `protobuf`.
   */
  readonly fromCache?: boolean;
}

interface ListPage<T> {
  readonly items?: Iterable<T> | null;
  readonly metadata: { readonly continue?: string; readonly resourceVersion: string };
}

const PAGE_SIZE = 500;
/** Of the event loop, which many lists share at the start. */
const ITEMS_PER_TURN = 50;

async function handOver<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % ITEMS_PER_TURN === 0) await setImmediate();
  }
}

/** Hands over every item, holding at most two pages, and returns the resourceVersion to watch from. */
export async function listAll<T>(
  client: KubeClient,
  { path, query, pageSize = PAGE_SIZE, protobuf, isDispensable, patience, fromCache }: Collection,
  visit: (item: T) => void,
  signal?: AbortSignal,
): Promise<string> {
  const fromProtobuf = protobuf && ((body: Buffer): unknown => decodeList(body, protobuf));
  const followProtobuf =
    protobuf &&
    (async (body: Readable) => ({ metadata: await followList(body, protobuf, (item) => visit(item as T)) }));
  const buffers = [new BodyBuffer(), new BodyBuffer()];
  let pages = 0;
  const fetchPage = (token?: string): Promise<ListPage<T>> => {
    const isCached = fromCache && !token;
    const paging = { ...query, ...(isCached && { resourceVersion: '0' }), limit: pageSize, continue: token };
    const buffer = buffers[pages++ % buffers.length];
    const call = { query: paging, signal, large: !isDispensable, patience, buffer };
    return client.get(path, isCached ? { ...call, followProtobuf } : { ...call, fromProtobuf });
  };
  for (let page = await fetchPage(); ; ) {
    const { items, metadata } = page;
    // The server works on the next page while we work on this one.
    const next = metadata.continue ? fetchPage(metadata.continue) : undefined;
    // Its failure is met below, unless this page fails first.
    next?.catch(() => {});
    await handOver(items ?? [], visit);
    if (!next) {
      for (const buffer of buffers) buffer.release();
      return metadata.resourceVersion;
    }
    page = await next;
  }
}
