/** Takes the documents of one file. A list's items come one at a time, so that no list is ever held whole. */
export interface DocumentSink {
  /** `head` is the part of the list that comes before its items. */
  beginItems(head: unknown): void;
  item(value: unknown, line: number): void;
  /** The document, without the items that were handed over. `isClosed`: a bracket shows that it is whole. */
  endDocument(value: unknown, line: number, isClosed?: boolean): void;
  /** The file ends in YAML, where nothing marks the end, so whatever is still to come may have been cut. */
  nearOpenEnd?(): void;
}

/** Stands for the list around a bare array, such as `jq .items` prints. */
export const BARE_LIST = { kind: 'List' } as const;
