// What we store on nodes, as JSON. Anyone may edit an annotation, so one that does not parse counts as absent.
import * as z from 'zod';
import { ACTIVITY, FENCE, REMOVED, VERDICT } from '../api/well-known.ts';
import type { Node } from '../resources/node.ts';

export const time = z.codec(z.iso.datetime({ offset: true }), z.number(), {
  decode: (text) => Date.parse(text),
  encode: (milliseconds) => new Date(milliseconds).toISOString().replace('.000Z', 'Z'),
});

const activity = z.object({
  at: time,
  type: z.enum(['event', 'eviction', 'termination', 'disappearance']),
  /** The event's reason, or the pod's name. */
  subject: z.string(),
});

const mark = z.object({
  nodeUid: z.string(),
  taintValue: z.string(),
  firstSeen: time,
  /** When it appeared on a Node that was being watched. */
  arrivedAt: time.optional(),
  watched: z.object({ since: time, until: time }).optional(),
  lastActivity: activity.optional(),
  /** When a pod that had outlived its grace finally went. A drain that was waiting for it calls the cloud only then. */
  drainedAt: time.optional(),
  deleteAccepted: z.boolean(),
});

const removal = z.object({
  key: z.string(),
  value: z.string(),
  effect: z.string(),
  at: time,
  reason: z.string(),
  uncordoned: z.boolean(),
});

const verdictEntry = z.object({
  key: z.string(),
  value: z.string(),
  verdict: z.string(),
  reason: z.string(),
  summary: z.string(),
  judgedAt: time,
  firstSeen: time.optional(),
});

export type Activity = z.output<typeof activity>;
/** The high-water mark of one hard taint on one Node. It outlives the events and pods that it came from. */
export type Mark = z.output<typeof mark>;
export type Removal = z.output<typeof removal>;
export type VerdictEntry = z.output<typeof verdictEntry>;

interface StoredValue<T> {
  read(node: Pick<Node, 'annotations'>): T | undefined;
  encode(value: T): string;
}

function stored<Schema extends z.ZodType>(key: string, schema: Schema): StoredValue<z.output<Schema>> {
  return {
    read({ annotations }: Pick<Node, 'annotations'>): z.output<Schema> | undefined {
      const text = annotations[key];
      try {
        return text === undefined ? undefined : schema.safeParse(JSON.parse(text)).data;
      } catch {
        return undefined;
      }
    },
    encode: (value) => JSON.stringify(schema.encode(value)),
  };
}

export const activityAnnotation = stored(ACTIVITY, mark);
export const removedAnnotation = stored(REMOVED, z.array(removal));
export const verdictAnnotation = stored(VERDICT, z.array(verdictEntry));
export const fenceAnnotation = stored(FENCE, z.object({ since: time, until: time.optional() }));
