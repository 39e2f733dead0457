// What a snapshot says of itself. No other dump can tell "there are none" from "none were saved".

import * as z from 'zod';
import { asTime } from '../api/schema/scalars.ts';
import { parsePolicy } from '../policy/parse.ts';
import { isWorkloadKind, KINDS, type Kind } from '../resources/kinds.ts';
import { foundHistory } from '../taints/history.ts';

export const INVENTORY_KEY = 'taintwarden';

/** Those of a snapshot that does not list its kinds. */
const FIRST_KINDS: readonly Kind[] = [
  'Node',
  'Pod',
  'Event',
  'ConfigMap',
  'Machine',
  'Namespace',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'StorageClass',
  'CSINode',
  'CSIDriver',
  'VolumeAttachment',
  'LimitRange',
  'RuntimeClass',
  'Lease',
];

const gap = z.union([
  z.object({ type: z.enum(['unreadable', 'not-saved']), detail: z.string() }),
  z.object({
    type: z.literal('partial'),
    detail: z.string(),
    namespaces: z.array(z.string()).readonly(),
    denied: z.boolean().optional(),
    malformed: z.boolean().optional(),
  }),
]);

const identity = { name: z.string(), namespace: z.string(), uid: z.string() };

// As one string of JSON, so that it means the same in a snapshot of either format.
const policyText = z.string().transform((text, context) => {
  const reading = parsePolicy(text, 'policy');
  if (!reading.ok) context.addIssue('not a policy');
  return reading.ok ? reading.policy : z.NEVER;
});

export const inventorySchema = z.object({
  takenAt: z.string().transform(asTime).pipe(z.string()),
  /** Left out if the API server did not say, and by taintwarden 0.1. */
  serverVersion: z.string().optional(),
  /** If the list holds another number, someone has edited it, and it is no longer known to be whole. */
  objects: z.coerce.number(),
  /** The kinds of which its maker saved all that an answer reads. */
  kinds: z
    .array(z.string())
    .readonly()
    .default(FIRST_KINDS)
    // Until quotas were saved, so were only the workloads of pods that had no node.
    .transform((kinds) => (kinds.includes('ResourceQuota') ? kinds : kinds.filter((kind) => !isWorkloadKind(kind)))),
  gaps: z.partialRecord(z.enum(KINDS), gap),
  /** Left out where the snapshot's maker judged by the defaults, and had no reason to doubt them. */
  policy: z
    .object({
      policy: policyText,
      source: z.enum(['defaults', 'file', 'installed']),
      name: z.string().optional(),
      caveat: z.string().optional(),
    })
    .optional(),
  /** Left out by older snapshots. No answer needs it, so one that is not valid counts as left out. */
  history: foundHistory.optional().catch(undefined),
  /** The Machines that nodes name and that could not be saved. */
  machines: z.array(
    z.union([
      z.object({ ...identity, state: z.enum(['missing', 'not-served']) }),
      z.object({ ...identity, state: z.literal('unreadable'), why: z.string() }),
    ]),
  ),
});

export type Inventory = z.input<typeof inventorySchema>;

export type FoundSnapshot = z.output<typeof inventorySchema> & { readonly intact: boolean };
