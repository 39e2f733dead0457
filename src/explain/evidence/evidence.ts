// What bears the answer out, as plain data. It is for someone who may read the cluster, and is never written on a pod.

import type { Amounts } from '../../api/quantity.ts';
import type { Spread } from '../../scheduler/plugins/pod-topology-spread.ts';
import { truncated } from '../../text/words.ts';
import type { Shortage } from '../causes/insufficient-resource/shortage.ts';

/** In the order in which they are shown. */
export const TOPICS = [
  'Pod',
  'Besides',
  'Taint',
  'Overdue',
  'Requests',
  'Room',
  'Devices',
  'Spread',
  'Nodes',
  'Priority',
  'Groups',
  'Cordon',
  'Orphan',
  'Scheduler',
  'Autoscaler',
] as const;

export interface RoomTable {
  readonly type: 'room';
  readonly resource: string;
  readonly requested: number;
  /** Free room is an upper bound. */
  readonly bounded: boolean;
  readonly nearest: string;
  /** Of the nearest few nodes. One that lacks only something else has no `shortage`. */
  readonly sums: readonly { node: string; shortage: Shortage | undefined }[];
  /** The largest requests on the nearest node. */
  readonly holders: readonly { name: string; amount: number; terminating: boolean }[];
  readonly total: { nodes: number; free: number; mostOnOne: number };
}

export interface SpreadTable extends Pick<Spread, 'constraint' | 'selector' | 'required' | 'skew'> {
  readonly type: 'spread';
  /** How many domains hold each number of pods, the emptiest first. They have `names` only where all are few. */
  readonly tally: readonly { pods: number; domains: number; names: readonly string[] }[];
  readonly nodes: { total: number; unlabelled: number; ruledOut: number };
  /** The keys, of this constraint and its peers, that no node has. */
  readonly absentKeys: readonly string[];
}

export interface GroupTable {
  readonly type: 'node-groups';
  readonly total: number;
  /** The group that the answer is about, and then the largest. `names` are those of its first few nodes. */
  readonly groups: readonly { size: number; obstacles: readonly string[]; names: readonly string[] }[];
  /** The nodes that are not meant for the pod, by their labels or by the taints that reserve them. */
  readonly otherPools: { size: number; mismatch: string | undefined; taints: readonly string[] };
}

export type Evidence = { readonly topic: (typeof TOPICS)[number] } & (
  | { readonly type: 'remark'; readonly text: string }
  | { readonly type: 'requests'; readonly requests: Amounts; readonly room?: { node: string; pods: number } }
  | { readonly type: 'node'; readonly name: string; readonly obstacles: readonly string[] }
  | RoomTable
  | SpreadTable
  | GroupTable
);

/** For what has no rows or columns, such as a verdict or a quotation. */
export function remarks(topic: Evidence['topic'], ...texts: readonly (string | false | undefined)[]): Evidence[] {
  return texts.flatMap((text) => (text ? { topic, type: 'remark', text } : []));
}

export function excerpt(message: string): string {
  return truncated(message, 260);
}
