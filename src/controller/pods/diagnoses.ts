import PQueue from 'p-queue';
import type { ClusterView } from '../../cluster/view.ts';
import type { DiagnosisContext } from '../../explain/context.ts';
import { Diagnoser, type Diagnosis } from '../../explain/diagnose.ts';
import { GROUNDWORK } from '../../explain/groundwork.ts';
import { stateOf } from '../../explain/scale-up/scale-up.ts';
import { shapeOf } from '../../explain/shape.ts';
import { withSupply } from '../../live/read-supply.ts';
import { type PodNote, podNoteOf } from '../../report/pod-note.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import { messageOf } from '../../text/input-error.ts';
import { MINUTE } from '../../text/time.ts';
import type { LeaderContext } from '../context.ts';
import { inTurns } from '../in-turns.ts';
import type { Supply } from './supply.ts';

/** Unscheduled pods that are siblings, and so share one diagnosis. */
export interface Group {
  readonly pods: Set<UnscheduledPod>;
  /** When it must be looked at again, if none of its pods changes. */
  reviewAt: number;
  /** The pod that stands for them all, and what was read about it. */
  sample?: { readonly pod: UnscheduledPod; readonly background: ClusterView; readonly readAt: number };
  note?: PodNote;
  /** When the note was worked out, and when something that bears on these pods alone last changed, on the clock's `elapsed` scale. */
  notedAt?: number;
  eventAt?: number;
  /** When the note last said something new. */
  changedAt?: number;
  /** Time alone can end what it says of a scale-up. */
  isPerishable?: boolean;
}

/** Past this, an autoscaler that has said nothing of a pod is no longer given time. */
const LONGEST_PATIENCE = 3 * MINUTE;

/** A node that is coming becomes overdue, and a young pod grows old enough to have had an answer. */
function isPerishable({ scaleUp, pod: { unscheduled }, context }: Diagnosis): boolean {
  if (!scaleUp) return false;
  const waited = context.now - Math.max(unscheduled.createdAt ?? 0, unscheduled.refusal?.at ?? 0);
  return waited < LONGEST_PATIENCE || scaleUp.reason === 'TooYoung' || stateOf(scaleUp) === 'Coming';
}

/** Called when a group has its first note, or one that says something else. */
type OnNews = (group: Group, isFirst: boolean) => void;

/** Gives groups their notes, one shape at a time, so that a removal never waits behind several. */
export class Diagnoses {
  readonly #context: LeaderContext;
  readonly #judge: DiagnosisContext['judge'];
  readonly #onNews: OnNews;
  readonly #turns = new PQueue({ concurrency: 1 });
  readonly #supply: Supply;
  #stopped = false;

  constructor(context: LeaderContext, judge: DiagnosisContext['judge'], supply: Supply, onNews: OnNews) {
    this.#supply = supply;
    this.#context = context;
    this.#judge = judge;
    this.#onNews = onNews;
  }

  /** A diagnosis from a stale cache could be confident and wrong, so the last one stands until the watches are back. */
  get canSee(): boolean {
    return !this.#stopped && !this.#context.store.gap('Pod') && !this.#context.store.gap('Node');
  }

  stop(): void {
    this.#stopped = true;
  }

  /** For when a pod is likely to fall due. It does nothing for any one pod. */
  async prepare(): Promise<void> {
    const { clock, store: view, models, policies, logger } = this.#context;
    const lay = (part: (typeof GROUNDWORK)[number]): unknown =>
      this.canSee && part({ view, model: models.current(), policy: policies.policy, now: clock.now() });
    await inTurns(clock, models.warmUp());
    await inTurns(clock, GROUNDWORK, lay).catch((error: unknown) =>
      logger.error({ error: messageOf(error) }, 'the groundwork for diagnoses failed'),
    );
  }

  async diagnose(groups: readonly Group[]): Promise<void> {
    const { clock, models, logger } = this.#context;
    const shapes = new Map<string, Group[]>();
    await this.#inTurn(groups, () => {
      const model = models.current();
      return inTurns(clock, groups, (group) => {
        const shape = group.sample ? shapeOf(group.sample.pod, model) : '';
        if (!shapes.get(shape)?.push(group)) shapes.set(shape, [group]);
      });
    });
    for (const alike of shapes.values()) {
      // One pod that cannot be diagnosed must not cost the others their answers.
      await this.#inTurn(alike, () => this.#diagnoseShape(alike)).catch((error: unknown) =>
        logger.error({ pod: alike[0]?.sample?.pod.name, error: messageOf(error) }, 'a diagnosis failed'),
      );
    }
  }

  #inTurn(groups: readonly Group[], work: () => Promise<void>): Promise<void> {
    const { clock, models } = this.#context;
    const turn = async (): Promise<void> => {
      await clock.yield();
      if (this.canSee && groups.length > 0) await inTurns(clock, models.warmUp()).then(work);
    };
    // A first diagnosis goes ahead of a repeat.
    return this.#turns.add(turn, { priority: groups.every(({ note }) => note) ? 0 : 1 });
  }

  #diagnoseShape(groups: readonly Group[]): Promise<void> {
    const { store: view, models, policies, clock, logger } = this.#context;
    const { policy } = policies;
    const notedAt = clock.elapsed();
    const diagnoser = new Diagnoser({
      view,
      model: models.current(),
      policy,
      now: clock.now(),
      live: true,
      judge: this.#judge,
    });
    const timed = new Set<object>();
    return inTurns(clock, groups, (group) => {
      if (!group.sample || group.pods.size === 0 || !this.canSee || policies.policy !== policy) return;
      const { pod, background } = group.sample;
      const startedAt = timed.size === 0 ? notedAt : clock.elapsed();
      const diagnosis = diagnoser.diagnose(pod, withSupply(background, this.#supply.view));
      const note = podNoteOf(diagnosis);
      // One that only takes over another's answer has no time of its own.
      const durationMs = timed.has(diagnosis.likeness) ? undefined : Math.round(clock.elapsed() - startedAt);
      timed.add(diagnosis.likeness);
      const changed = note.fingerprint !== group.note?.fingerprint;
      const isFirst = group.note === undefined;
      Object.assign(group, { note, notedAt, isPerishable: isPerishable(diagnosis) });
      if (changed) group.changedAt = clock.now();
      const { cause, summary, fix, workload } = note;
      const fields = {
        namespace: pod.namespace,
        pod: pod.name,
        workload,
        pods: group.pods.size,
        cause,
        scaleUp: note.scaleUp?.state,
        durationMs,
      };
      if (changed) logger.info({ ...fields, summary, fix }, 'pod diagnosed');
      else if (durationMs !== undefined) logger.debug(fields, 'diagnosis unchanged');
      if (changed) this.#onNews(group, isFirst);
    });
  }
}
