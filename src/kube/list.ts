import type { KubeClient, Query } from './client.ts';

export interface Collection {
  readonly path: string;
  readonly query?: Query;
}

interface Page<T> {
  readonly items: readonly T[] | null;
  readonly metadata: { readonly continue?: string; readonly resourceVersion: string };
}

const PAGE_SIZE = 500;
const PAGE_TIMEOUT = 60_000;

/** Hands over every item, holding one page at a time, and returns the resourceVersion to watch from. */
export async function listAll<T>(
  client: KubeClient,
  { path, query }: Collection,
  visit: (item: T) => void,
  signal?: AbortSignal,
): Promise<string> {
  let token: string | undefined;
  for (;;) {
    const paging = { ...query, limit: PAGE_SIZE, continue: token };
    const { items, metadata } = await client.get<Page<T>>(path, { query: paging, signal, timeout: PAGE_TIMEOUT });
    for (const item of items ?? []) visit(item);
    if (!metadata.continue) return metadata.resourceVersion;
    token = metadata.continue;
  }
}
