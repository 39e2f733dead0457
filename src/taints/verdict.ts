import { qualifiedName } from '../api/identity.ts';
import { HARD_TAINT, SOFT_TAINT } from '../api/well-known.ts';
import { ruleFor } from '../policy/rules.ts';
import type { TaintRule } from '../policy/schema.ts';
import { findTaint, type Node, type Taint } from '../resources/node.ts';
import { latest } from '../text/time.ts';
import { verdictAnnotation } from './annotations.ts';
import { statedTime } from './evidence.ts';
import { ruleOnHardTaint } from './hard-taint.ts';
import { type JudgeContext, type Judgement, type Ruling, VERDICT_FOR } from './judgement.ts';
import { ruleOnOldSoftTaint } from './soft-taint.ts';

function startOf(node: Node, taint: Taint, { now, memory }: JudgeContext): number | undefined {
  const saved = (): number | undefined =>
    verdictAnnotation.read(node)?.find(({ key, value }) => key === taint.key && value === taint.value)?.firstSeen;
  return latest(statedTime(taint, now) ?? saved() ?? memory?.firstSeen(node, taint), memory?.arrivedAt(node, taint));
}

function ruleByAge(
  node: Node,
  taint: Taint,
  rule: TaintRule,
  since: number | undefined,
  context: JudgeContext,
): Ruling {
  // A Karpenter drain that seems stuck is usually waiting for one of these.
  const pods = taint.key.startsWith('karpenter.sh/')
    ? context.view
        .podsOn(node.name)
        .filter((pod) => pod.footprint.doNotDisrupt)
        .map(qualifiedName)
        .sort()
    : [];
  if (node.deleting) return { grounds: { reason: 'NodeDeleting', pods } };
  if (since !== undefined && context.now < since + rule.provenAfter) {
    return { grounds: { reason: 'TooYoung' }, nextAt: since + rule.provenAfter };
  }
  if (pods.length > 0) return { grounds: { reason: 'DisruptionBlocked', pods } };
  if (since === undefined) return { grounds: { reason: 'AgeUnknown' } };
  return taint.key === SOFT_TAINT ? ruleOnOldSoftTaint(since, rule, context) : { grounds: { reason: 'Lingering' } };
}

function judgeTaint(node: Node, taint: Taint, rule: TaintRule, context: JudgeContext): Judgement {
  const hard = taint.key === HARD_TAINT || taint.key === SOFT_TAINT ? findTaint(node, HARD_TAINT) : undefined;
  const followsHard = hard !== undefined && taint !== hard;
  const onHard = hard && ruleOnHardTaint(node, hard, ruleFor(context.policy, node, HARD_TAINT) ?? rule, context);
  const since = onHard && !followsHard ? onHard.since : startOf(node, taint, context);
  const ruling = onHard ?? ruleByAge(node, taint, rule, since, context);
  const verdict = VERDICT_FOR[ruling.grounds.reason];
  const omission = verdict === 'orphaned' ? ruling.omissions?.[0] : undefined;
  const reason = omission ? (`${omission}NotSaved` as const) : ruling.grounds.reason;
  return { ...ruling, node, taint, rule, verdict, reason, since, followsHard };
}

/** One judgement for each taint key on the node that the policy watches, the hard taint first. */
export function judgeNode(node: Node, context: JudgeContext): Judgement[] {
  return node.taints
    .flatMap((taint) => {
      const rule = findTaint(node, taint.key) === taint ? ruleFor(context.policy, node, taint.key) : undefined;
      return rule ? [judgeTaint(node, taint, rule, context)] : [];
    })
    .sort((left, right) => Number(right.taint.key === HARD_TAINT) - Number(left.taint.key === HARD_TAINT));
}
