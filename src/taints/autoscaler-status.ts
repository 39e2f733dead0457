// The autoscaler's status ConfigMap: YAML from 1.30, and text before. It holds counts, never node names.
import { parse } from 'yaml';
import type { StatusConfigMap } from '../cluster/status-config-map.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import { parseTime } from '../text/time.ts';

export interface AutoscalerStatus {
  /** When it last looked for nodes to remove. A dead autoscaler's status still says Healthy. */
  readonly probedAt: number | undefined;
  /** Undefined when it says neither. */
  readonly hasCandidates: boolean | undefined;
  /** The newest time in it, which moves on even where scale-down is turned off. */
  readonly seenAt: number | undefined;
}

const GO_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.\d+)? ([+-]\d\d)(\d\d)\b/;
const CANDIDATES: Readonly<Record<string, boolean>> = { CandidatesPresent: true, NoCandidates: false };

function timeOf(text: unknown): number | undefined {
  if (typeof text !== 'string') return undefined;
  const go = GO_TIME.exec(text);
  const time = parseTime(go ? `${go[1]}T${go[2]}${go[3]}:${go[4]}` : text);
  // Go's zero time, in the year 1, means never.
  return time !== undefined && time > 0 ? time : undefined;
}

function statusOf(state: unknown, scaleDownProbe: unknown, healthProbe: unknown): AutoscalerStatus {
  const probedAt = timeOf(scaleDownProbe);
  const hasCandidates = Object.hasOwn(CANDIDATES, String(state)) ? CANDIDATES[String(state)] : undefined;
  return { probedAt, hasCandidates, seenAt: Math.max(probedAt ?? 0, timeOf(healthProbe) ?? 0) || undefined };
}

export function parseAutoscalerStatus(text: string): AutoscalerStatus | undefined {
  // Both formats repeat every field for each node group, after the part that is about the whole cluster.
  const [clusterWide = ''] = text.split(/^nodeGroups:/im, 1);
  if (clusterWide.includes('Cluster-wide:')) {
    const section = (name: string): readonly string[] =>
      new RegExp(`^ *${name}: +(\\w+).*\\r?\\n *LastProbeTime: +(.*)`, 'm').exec(clusterWide) ?? [];
    const [, state, probe] = section('ScaleDown');
    return statusOf(state, probe, section('Health')[2]);
  }
  try {
    const { scaleDown, health } = parse(clusterWide, { logLevel: 'error' }).clusterWide;
    return statusOf(scaleDown?.status, scaleDown?.lastProbeTime, health?.lastProbeTime);
  } catch {
    return undefined;
  }
}

const parsed = new WeakMap<StatusConfigMap, AutoscalerStatus | undefined>();

/** The newest status in any of the policy's namespaces. */
export function autoscalerStatus(view: ClusterView, { autoscaler }: Policy): AutoscalerStatus | undefined {
  return autoscaler.namespaces
    .flatMap((namespace) => view.get('ConfigMap', autoscaler.statusConfigMap, namespace) ?? [])
    .flatMap((configMap) => {
      if (!parsed.has(configMap)) parsed.set(configMap, parseAutoscalerStatus(configMap.status ?? ''));
      return parsed.get(configMap) ?? [];
    })
    .sort((left, right) => (right.seenAt ?? 0) - (left.seenAt ?? 0))[0];
}
