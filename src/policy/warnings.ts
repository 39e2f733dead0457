import { distance } from 'fastest-levenshtein';
import { HARD_TAINT, SOFT_TAINT } from '../api/well-known.ts';
import { formatDuration, HOUR, MINUTE, SECOND } from '../text/time.ts';
import type { Policy, TaintRule } from './schema.ts';

export interface Remark {
  readonly path: readonly PropertyKey[];
  readonly text: string;
}

const MAX_TYPOS = 4;

function selectsEveryNode({ nodeSelector: { matchLabels = {}, matchExpressions = [] } }: TaintRule): boolean {
  return Object.keys(matchLabels).length + matchExpressions.length === 0;
}

/** What is allowed, but probably not meant or not safe. */
export function policyWarnings({ taints }: Policy): Remark[] {
  return taints.flatMap((rule, index) => {
    const remarks: Remark[] = [];
    const remark = (field: string, text: string): number => remarks.push({ path: ['taints', index, field], text });
    const shadow = taints.findIndex((other) => other.key === rule.key && selectsEveryNode(other));
    if (shadow >= 0 && shadow < index)
      remark('key', `this rule never applies, because taints[${shadow}] matches every node first`);
    const meant = [HARD_TAINT, SOFT_TAINT].find(
      (key) => distance(key.toLowerCase(), rule.key.toLowerCase()) <= MAX_TYPOS,
    );
    if (meant && meant !== rule.key) remark('key', `the autoscaler sets no such taint; did you mean ${meant}?`);
    if (rule.key !== HARD_TAINT) return remarks;
    if (rule.provenAfter < 15 * MINUTE) {
      remark(
        'provenAfter',
        `${formatDuration(rule.provenAfter)} is below 15m, so a live drain could pass for an orphan; it must exceed the autoscaler's --max-pod-eviction-time`,
      );
    }
    if (rule.unprovenAfter <= HOUR) {
      remark(
        'unprovenAfter',
        `${formatDuration(rule.unprovenAfter)} does not outlast a default AWS lifecycle hook, which holds a node that is being deleted for 1h`,
      );
    }
    if (rule.confirmFor < 30 * SECOND) {
      remark(
        'confirmFor',
        `${formatDuration(rule.confirmFor)} may be too short for the autoscaler to see the fence; it scans every 10s by default`,
      );
    }
    return remarks;
  });
}
