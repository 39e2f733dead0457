import type { V1ConfigMap } from '@kubernetes/client-node';
import { groupBy } from '../../api/group-by.ts';
import { qualifiedName } from '../../api/identity.ts';
import { hasStatus } from '../../kube/api-error.ts';
import { collectionPath, objectPath } from '../../live/resources.ts';
import { followed } from '../../taints/fate.ts';
import {
  bounded,
  encodeHistory,
  HISTORY_KEY,
  type HistoryEntry,
  type HistoryRecord,
  isRecent,
  LONGEST_SUMMARY,
  merged,
  parseHistory,
} from '../../taints/history.ts';
import type { Judgement } from '../../taints/judgement.ts';
import { removal } from '../../taints/plan.ts';
import { summaryOf } from '../../taints/wording.ts';
import { messageOf } from '../../text/input-error.ts';
import { MINUTE, SECOND } from '../../text/time.ts';
import { truncated } from '../../text/words.ts';
import type { LeaderContext } from '../context.ts';
import type { Decision } from './state.ts';

const BETWEEN_WRITES = 2 * SECOND;
const AFTER_FAILURE = 10 * SECOND;
const AFTER_REFUSAL = 10 * MINUTE;
const LAST_WRITE_PATIENCE = 2 * SECOND;

export type HistoryContext = Pick<LeaderContext, 'client' | 'clock' | 'logger' | 'store' | 'term' | 'historyConfigMap'>;

/** Keeps the record of history in its ConfigMap. It writes in the background, so nothing waits for it or fails with it. */
export class HistoryKeeper {
  readonly #context: HistoryContext;
  readonly #judgementsOf: (name: string) => readonly Judgement[];
  readonly #stopping = new AbortController();
  readonly #overdue = new AbortController();
  /** As last read or written. */
  #saved: HistoryRecord | undefined;
  /** The text of `#saved`, if we wrote it. It need not be parsed again. */
  #writtenText: string | undefined;
  /** Only ever appended to during a write, which then takes off as many entries as it has sent. */
  #unsaved: HistoryRecord = { entries: [] };
  /** Both together, by node. */
  #known = new Map<string, HistoryEntry[]>();
  #running: Promise<void> | undefined;
  #isFailing = false;

  constructor(context: HistoryContext, judgementsOf: (name: string) => readonly Judgement[]) {
    this.#context = context;
    this.#judgementsOf = judgementsOf;
    this.#wake();
  }

  /** For a removal that has landed, or one that only a dry run keeps from being sent. */
  note(target: Judgement, { situation }: Decision): void {
    const { node, policy, now } = situation;
    const { removals } = removal(situation, target);
    this.#take({
      dryRun: policy.dryRun,
      node: node.name,
      nodeUid: node.uid,
      at: now,
      taints: removals.map(({ key, value, effect }) => ({ key, value, effect })) as HistoryEntry['taints'],
      uncordoned: removals.some(({ uncordoned }) => uncordoned),
      reason: target.reason,
      summary: truncated(summaryOf(target, now), LONGEST_SUMMARY),
    });
  }

  /** Call it whenever the node or its verdict may have changed. */
  follow(name: string, isWatched = true): void {
    const { store, clock } = this.#context;
    for (const entry of this.#known.get(name) ?? []) {
      const judgements = this.#judgementsOf(name);
      const next = followed(entry, { node: store.get('Node', name), judgements, now: clock.now(), isWatched });
      if (next !== entry) this.#take(next);
    }
  }

  async stop(): Promise<void> {
    const cancel = this.#context.clock.after(LAST_WRITE_PATIENCE, () => this.#overdue.abort());
    this.#stopping.abort();
    await this.#running;
    if (this.#unsaved.entries.length > 0) await this.#attempt();
    cancel();
  }

  #take(entry: HistoryEntry): void {
    const before = this.#recent(this.#known.get(entry.node) ?? []);
    const after = merged(before, [entry]);
    if (after.every((one, index) => one === before[index])) return;
    this.#known.set(entry.node, after);
    this.#unsaved = { ...this.#unsaved, entries: [...this.#unsaved.entries, entry] };
    this.#wake();
  }

  #wake(): void {
    this.#running ??= this.#run();
  }

  async #run(): Promise<void> {
    const { clock, term } = this.#context;
    const ending = AbortSignal.any([this.#stopping.signal, term.signal]);
    await clock.yield();
    while (!ending.aborted && (!this.#saved || this.#unsaved.entries.length > 0))
      await clock.sleep(await this.#attempt(), ending);
    this.#running = undefined;
  }

  /** Returns how long to rest. */
  async #attempt(): Promise<number> {
    const { logger, clock, term, historyConfigMap } = this.#context;
    try {
      const hasWritten = await this.#sync();
      this.#isFailing &&= !hasWritten;
      return hasWritten ? BETWEEN_WRITES : 0;
    } catch (error) {
      // What waits for a write that may never be allowed must not grow for ever.
      this.#unsaved = bounded({ ...this.#unsaved, entries: merged([], this.#unsaved.entries) }, clock.now());
      this.#index();
      if (hasStatus(error, 409) || term.signal.aborted) return BETWEEN_WRITES;
      const fields = { configMap: qualifiedName(historyConfigMap), error: messageOf(error) };
      const isRefused = hasStatus(error, 403);
      // The right is optional, so its lack is no fault.
      if (!this.#isFailing)
        logger[isRefused ? 'info' : 'warn'](fields, 'cannot keep the record of history; removals go on without it');
      this.#isFailing = true;
      return isRefused ? AFTER_REFUSAL : AFTER_FAILURE;
    }
  }

  /** Reads the record, and writes it only if there is news. A former leader's late write then fails or is kept. */
  async #sync(): Promise<boolean> {
    const { client, clock, term, historyConfigMap } = this.#context;
    const { name, namespace } = historyConfigMap;
    const path = objectPath('ConfigMap', name, namespace);
    const options = { signal: AbortSignal.any([term.signal, this.#overdue.signal]) };
    const object = await client.find<V1ConfigMap>(path, options);
    const text = object?.data?.[HISTORY_KEY];
    const isFirstRead = !this.#saved;
    // A forced upgrade empties the ConfigMap, and what was in it is then written again.
    const stored = (text && text !== this.#writtenText ? parseHistory(text) : undefined) ??
      this.#saved ?? { entries: [] };
    this.#saved = stored;
    if (text !== this.#writtenText) this.#writtenText = undefined;
    this.#index();
    if (isFirstRead) for (const node of [...this.#known.keys()]) this.follow(node, false);

    const news = this.#unsaved;
    if (news.entries.length === 0) return false;
    const record = bounded(
      { ...stored, entries: merged(this.#recent(stored.entries), news.entries) },
      clock.now(),
      news.dropped,
    );
    const data = { [HISTORY_KEY]: encodeHistory(record) };
    term.assertHeld();
    if (object) await client.replace(path, { ...object, data: { ...object.data, ...data } }, options);
    // The manifests make the ConfigMap, and grant no right to create it. This is for a trial that runs with a person's rights.
    else await client.create(collectionPath('ConfigMap', namespace), { metadata: { name }, data }, options);
    [this.#saved, this.#writtenText] = [record, data[HISTORY_KEY]];
    this.#unsaved = { entries: this.#unsaved.entries.slice(news.entries.length) };
    this.#index();
    return true;
  }

  /** An entry that has aged out must not stand in the way of the same news. */
  #recent(entries: readonly HistoryEntry[]): HistoryEntry[] {
    return entries.filter((entry) => isRecent(entry, this.#context.clock.now()));
  }

  #index(): void {
    this.#known = groupBy(merged(this.#saved?.entries ?? [], this.#unsaved.entries), ({ node }) => node);
  }
}
