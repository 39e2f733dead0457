// The autoscaler's status ConfigMap: YAML from 1.30, and text before. It holds counts, never node names.
import { CORE_SCHEMA, load } from 'js-yaml';
import { MINUTE } from '../text/time.ts';
import { groupsInText, groupsInYaml, LONGEST_LINE, nodeCounts, type ReportedGroup } from './status-groups.ts';
import { statusTime } from './status-time.ts';

export interface AutoscalerStatus {
  /** When it last looked for nodes to remove. A dead autoscaler's status still says Healthy. */
  readonly probedAt: number | undefined;
  /** Undefined when it says neither. */
  readonly hasCandidates: boolean | undefined;
  /** The newest time in it, which moves on even where scale-down is turned off. */
  readonly seenAt: number | undefined;
  /** The Nodes that it saw, in a group or not. */
  readonly registered: number | undefined;
  /** So many nodes are not Ready that it has stopped scaling. */
  readonly isHalted: boolean;
  /** When it started, or later if the cluster's health has changed since. */
  readonly steadySince: number | undefined;
  /** A new list for each text that is parsed, whereas `allGroups` may be that of an earlier one. */
  readonly countedGroups: readonly ReportedGroup[];
  readonly allGroups: readonly ReportedGroup[];
}

interface YamlStatus {
  readonly clusterWide: Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>;
  readonly nodeGroups: unknown;
}

/** One part of what is said of the whole cluster. */
interface Section {
  readonly status?: unknown;
  readonly lastProbeTime?: unknown;
  readonly lastTransitionTime?: unknown;
}

export const STATUS_FRESH_FOR = 5 * MINUTE;

const HAS_CANDIDATES = new Map<unknown, boolean>([
  ['CandidatesPresent', true],
  ['NoCandidates', false],
]);

export function isFresh(time: number | undefined, now: number): boolean {
  return time !== undefined && Math.abs(now - time) < STATUS_FRESH_FOR;
}

function statusOf(
  health: Section | undefined,
  scaleDown: Section | undefined,
  registered: number | undefined,
  allGroups: readonly ReportedGroup[],
): AutoscalerStatus {
  const probedAt = statusTime(scaleDown?.lastProbeTime);
  return {
    probedAt,
    hasCandidates: HAS_CANDIDATES.get(scaleDown?.status),
    seenAt: Math.max(probedAt ?? 0, statusTime(health?.lastProbeTime) ?? 0) || undefined,
    registered,
    isHalted: health?.status === 'Unhealthy',
    steadySince: statusTime(health?.lastTransitionTime),
    countedGroups: allGroups.filter(({ isCounted }) => isCounted),
    allGroups,
  };
}

function fromText(whole: string): AutoscalerStatus {
  const text = whole
    .split('\n')
    .map((line) => line.slice(0, LONGEST_LINE).trim())
    .join('\n');
  // Every field is repeated for each node group, after the part that is about the whole cluster.
  const [clusterWide = '', ofGroups = ''] = text.split(/^NodeGroups:/m, 2);
  const section = (name: string): Section => {
    const found = new RegExp(
      `^${name}: +(\\w+)\\b.*\\nLastProbeTime: +(.*)(?:\\nLastTransitionTime: +(.*))?`,
      'm',
    ).exec(clusterWide);
    return { status: found?.[1], lastProbeTime: found?.[2], lastTransitionTime: found?.[3] };
  };
  const registered = Number(/^Health: .*\bregistered=(\d+)/m.exec(clusterWide)?.[1]) || undefined;
  return statusOf(section('Health'), section('ScaleDown'), registered, groupsInText(ofGroups));
}

// It is rewritten every few seconds, and js-yaml reads that of 200 groups ten times faster than `yaml`.
const loaded = (text: string): YamlStatus => load(text, { schema: CORE_SCHEMA }) as YamlStatus;

/** The groups are nearly all of a status, and from one loop to the next most often only their probe times differ. */
let lastGroups: { readonly gist: string; readonly groups: readonly ReportedGroup[] } | undefined;

function groupsIn(section: string): readonly ReportedGroup[] {
  const gist = section.replace(/^ +lastProbeTime: "?[\w:.+-]+"?$/gm, '');
  if (lastGroups?.gist !== gist) lastGroups = { gist, groups: groupsInYaml(loaded(section).nodeGroups) };
  return lastGroups.groups;
}

export function parseAutoscalerStatus(text: string): AutoscalerStatus | undefined {
  if (/^Cluster-wide:/m.test(text)) return fromText(text);
  try {
    const section = text.split(/^(?=\w)/m).find((one) => one.startsWith('nodeGroups:'));
    const { clusterWide, nodeGroups } = loaded(section ? text.replace(section, '') : text);
    const { scaleDown, health } = clusterWide;
    const registered = nodeCounts.safeParse(health?.nodeCounts).data?.registered.total;
    return statusOf(health, scaleDown, registered, section ? groupsIn(section) : groupsInYaml(nodeGroups));
  } catch {
    return undefined;
  }
}
