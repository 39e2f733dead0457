import * as z from 'zod';
import { policySchema } from '../src/policy/schema.ts';
import { DURATION_PATTERN } from '../src/text/time.ts';

const text = z.string();
const flag = z.boolean();
const strings = z.record(text, text);
/** A part of a Kubernetes object, which the API server checks. */
const part = z.looseObject({});
const parts = z.array(part);
const optionalDuration = z.union([z.literal(''), text.regex(DURATION_PATTERN)]);

/** Refuses a misspelt value, and lets any be left out. */
function group(shape: z.ZodRawShape): z.ZodType {
  return z.strictObject(shape).partial();
}

const values = group({
  // Helm passes this to every subchart, and a parent chart's condition often names "enabled".
  global: part,
  enabled: flag,
  image: group({
    repository: text.min(1),
    tag: text,
    digest: text.regex(/^(sha256:[0-9a-f]{64})?$/),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
  }),
  imagePullSecrets: z.array(z.strictObject({ name: text })),
  nameOverride: text,
  fullnameOverride: text,
  commonLabels: strings,
  openshift: z.union([z.literal('auto'), flag]),
  replicaCount: z.int().min(0),
  leaderElection: group({
    enabled: flag,
    leaseDuration: optionalDuration,
    renewDeadline: optionalDuration,
    retryPeriod: optionalDuration,
  }),
  logLevel: z.enum(['', 'debug', 'info', 'warn', 'error']),
  extraArgs: z.array(text),
  extraEnv: parts,
  extraVolumes: parts,
  extraVolumeMounts: parts,
  alertmanager: group({
    urls: z.array(text.regex(/^https?:\/\//)),
    caFile: text,
    certFile: text,
    keyFile: text,
    tokenFile: text,
  }),
  rbac: group({ create: flag, optional: flag }),
  serviceAccount: group({ create: flag, name: text, annotations: strings }),
  admissionGuard: group({ enabled: flag }),
  cleanup: group({ enabled: flag, annotations: flag }),
  resources: part,
  priorityClassName: text,
  priorityClass: group({ create: flag, value: z.int().max(1_000_000_000) }),
  podDisruptionBudget: group({ enabled: flag, maxUnavailable: z.union([z.int().min(0), text.regex(/^\d+%$/)]) }),
  deploymentAnnotations: strings,
  podAnnotations: strings,
  podLabels: strings,
  podSecurityContext: part,
  securityContext: part,
  livenessProbe: part,
  readinessProbe: part,
  nodeSelector: strings,
  tolerations: z.union([z.literal('auto'), parts]),
  affinity: part,
  topologySpreadConstraints: parts,
  service: group({ port: z.int().min(1).max(65_535), annotations: strings }),
  serviceMonitor: group({
    enabled: flag,
    labels: strings,
    interval: text,
    relabelings: parts,
    metricRelabelings: parts,
  }),
  prometheusRule: group({
    enabled: flag,
    labels: strings,
    alertLabels: strings,
    disabled: z.array(text.regex(/^Taintwarden/)),
    runbookUrl: text,
  }),
  dashboard: group({ enabled: flag, labels: strings }),
  policy: policySchema,
});

export function chartValuesSchema(): object {
  return z.toJSONSchema(values, { io: 'input', target: 'draft-7' });
}
