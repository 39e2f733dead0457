// The one definition of the policy. Its types, its defaults and config/policy.schema.json all come from here.

import * as z from 'zod';
import {
  API_VERSION,
  HARD_TAINT,
  isAutoscalerTaint,
  KARPENTER_TAINT,
  SOFT_TAINT,
  STATUS_CONFIG_MAP,
} from '../api/well-known.ts';
import { DAY, DURATION_PATTERN, parseDuration } from '../text/time.ts';

const A_DURATION = 'a duration with a unit, such as 90s, 1h30m or 2d';
const LONGEST_DURATION = 3650 * DAY;
const QUALIFIED_NAME = /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;

const duration = z
  .string(A_DURATION)
  .regex(DURATION_PATTERN, A_DURATION)
  .transform((text) => parseDuration(text) as number)
  .refine((length) => length <= LONGEST_DURATION, 'a duration of at most 3650d');
const positiveDuration = duration.refine((length) => length > 0, 'a duration above zero');
const durationOrNever = z.union(
  [positiveDuration, z.literal('never').transform(() => Number.POSITIVE_INFINITY)],
  `${A_DURATION}, or "never"`,
);
const count = z.int('a whole number').min(0, 'a whole number, 0 or more');
const objectName = z
  .string()
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'a name of lower-case letters, digits, "-" and "."');

const requirement = z
  .strictObject({
    key: z.string().regex(QUALIFIED_NAME, 'a label key'),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(z.string()).optional(),
  })
  .refine(({ operator, values = [] }) => values.length > 0 === operator.endsWith('In'), {
    path: ['values'],
    error: 'at least one value with In and NotIn, and none with Exists and DoesNotExist',
  });

const labelSelector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z.array(requirement).optional(),
});

const action = z.enum(['remove', 'annotate', 'alert']);

function defaultActions(key: string): z.output<typeof action>[] {
  return isAutoscalerTaint(key) ? [...action.options] : ['alert'];
}

const taintRule = z
  .strictObject({
    key: z.string().regex(QUALIFIED_NAME, `a taint key alone, such as ${HARD_TAINT}`).describe('The taint to watch.'),
    actions: z
      .array(action)
      .optional()
      .describe("By default all three for the autoscaler's two taints, and alert for any other."),
    nodeSelector: labelSelector.prefault({}).describe('The nodes that this rule is for.'),
    provenAfter: positiveDuration
      .prefault('30m')
      .describe('Quiet for this long, with proof that the autoscaler has let go.'),
    unprovenAfter: durationOrNever.prefault('2h').describe('Quiet for this long, with no proof either way.'),
    confirmFor: duration.prefault('3m').describe('The verdict must then hold for this long before a removal.'),
    uncordon: z.enum(['owned', 'any']).default('owned').describe("Lift only the autoscaler's own cordon, or any."),
  })
  .superRefine(({ key, actions = [] }, context) => {
    if (isAutoscalerTaint(key) || !actions.includes('remove')) return;
    const message = `annotate or alert; only ${HARD_TAINT} and ${SOFT_TAINT} can be removed`;
    context.addIssue({ code: 'custom', path: ['actions', actions.indexOf('remove')], message });
  })
  .transform((rule) => ({ ...rule, actions: rule.actions ?? defaultActions(rule.key) }));

export const policySchema = z.strictObject({
  apiVersion: z.literal(API_VERSION).default(API_VERSION),
  kind: z.literal('Policy').default('Policy'),
  dryRun: z.boolean().default(false).describe('Judge, log and export metrics, but change no Node or Pod.'),
  taints: z
    .array(taintRule)
    .prefault([{ key: HARD_TAINT }, { key: SOFT_TAINT }, { key: KARPENTER_TAINT, actions: ['annotate', 'alert'] }])
    .describe('The first rule whose key and selector match applies. A given list replaces the default one.'),
  limits: z
    .strictObject({
      removals: count.default(10).describe('The most removals of one taint key in any window.'),
      window: positiveDuration.prefault('10m'),
      brake: z
        .strictObject({
          percent: z.number().min(0, 'a number from 0 to 100').max(100, 'a number from 0 to 100').default(50),
          atLeast: count.default(10),
        })
        .prefault({})
        .describe('Remove no hard taint while over atLeast nodes, and over percent of all, have an orphaned one.'),
    })
    .prefault({}),
  pods: z
    .strictObject({
      pendingFor: duration.prefault('5m').describe('A pod is reported once it has had no node for this long.'),
      actions: z
        .array(z.enum(['annotate', 'alert']))
        .default(['alert'])
        .describe('annotate needs the right to patch pods.'),
      namespaceSelector: labelSelector.prefault({}),
      podSelector: labelSelector.prefault({}),
      revealNodeDetails: z
        .boolean()
        .default(true)
        .describe('False keeps nodes, labels and taints out of what is written on pods.'),
    })
    .prefault({}),
  autoscaler: z
    .strictObject({
      namespaces: z
        .array(objectName)
        .default(['kube-system', 'openshift-machine-api'])
        .describe('Where its status ConfigMap is expected, and trusted above any other.'),
      searchElsewhere: z
        .boolean()
        .default(true)
        .describe("Also heed a status, or an autoscaler's pod, in any other namespace."),
      statusConfigMap: objectName.default(STATUS_CONFIG_MAP),
    })
    .prefault({}),
});

/** Durations are in milliseconds, and "never" is Infinity. */
export type Policy = z.output<typeof policySchema>;
export type TaintRule = Policy['taints'][number];

export const DEFAULT_POLICY: Policy = policySchema.parse({});

export function policyJsonSchema(): object {
  return { title: 'taintwarden policy', ...z.toJSONSchema(policySchema, { io: 'input', target: 'draft-7' }) };
}

/** JSON that parses to the same policy. */
export function policyAsText(policy: Policy): string {
  const durations = ['provenAfter', 'unprovenAfter', 'confirmFor', 'window', 'pendingFor'];
  return JSON.stringify(policy, (key, value) => {
    if (typeof value !== 'number' || !durations.includes(key)) return value;
    return Number.isFinite(value) ? `${Math.ceil(value)}ms` : 'never';
  });
}
