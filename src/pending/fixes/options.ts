// What might lift each blocker. Nothing here is trusted until it has been tried.
import { distance } from 'fastest-levenshtein';
import { findTaint, type Node } from '../../cluster/node.ts';
import type { Pod } from '../../cluster/pod.ts';
import { HARD_TAINT } from '../../cluster/well-known.ts';
import type { NodeBlocker } from '../../scheduling/blocker.ts';
import { injectorOf } from '../injection.ts';
import type { BlockerOf } from '../misses.ts';
import { type Requirement, unmetBy, valueOn } from '../requirements.ts';
import { isCordon, roleOf } from '../taint-roles.ts';
import type { Facts, Remedy } from './remedy.ts';
import { lowerRequests } from './resources.ts';

/** Alternatives, best first. Each is one or more remedies that go together. */
export type Options = readonly (readonly Remedy[])[];

/** Labels that state a fact about the machine, which relabelling would not change. */
const FACTUAL_LABEL =
  /(^|[./])(kubernetes|k8s)\.io\/|^karpenter\.|\.(com|aws)\/|arch|(^|[^a-z])os($|[^a-z])|zone|region|gpu/i;
const REVISION_LABEL = 'pod-template-hash';

/** The label of the node that the requirement most likely meant. */
export function likelyMeant(node: Node, requirement: Requirement): Requirement | undefined {
  const { list, key, operator, values } = requirement;
  if (operator !== 'In' || list === 'matchFields' || key === 'kubernetes.io/hostname') return undefined;
  const actual = valueOn(node, requirement);
  if (actual !== undefined) return { ...requirement, values: [actual] };
  const lastPart = (name: string): string => name.slice(name.lastIndexOf('/') + 1).toLowerCase();
  const isNear = (other: string): boolean => distance(lastPart(key), lastPart(other)) <= Math.min(2, key.length / 4);
  const [meant] = Object.entries(node.labels).find(([other, value]) => values.includes(value) && isNear(other)) ?? [];
  return meant === undefined ? undefined : { ...requirement, key: meant };
}

function forRequirement({ pod, injections }: Facts, node: Node, requirement: Requirement): Options {
  const { list, key, operator, values } = requirement;
  if (list === 'matchFields' && pod.owner?.kind === 'DaemonSet') return [];
  const injector = injectorOf(requirement, injections);
  const drop: Remedy = { type: 'drop-requirement', requirement, injector };
  if (injector) return [[drop]];
  const to = likelyMeant(node, requirement);
  if (to) return [[{ type: 'correct-requirement', from: requirement, to }]];
  const [value] = values;
  const canLabel =
    list !== 'matchFields' && operator === 'In' && value !== undefined && /^\w/.test(key) && !FACTUAL_LABEL.test(key);
  return canLabel ? [[{ type: 'label-node', key, value }], [drop]] : [[drop]];
}

function forTaintOrCordon({ context }: Facts, node: Node, blocker: NodeBlocker): Options {
  const taint = blocker.code === 'UntoleratedTaint' && !isCordon(blocker) ? blocker.taint : undefined;
  if (taint && roleOf(taint.key) === 'dedicated') return [[{ type: 'tolerate', taint }]];
  if (!taint && !findTaint(node, HARD_TAINT)) return node.cordoned ? [[{ type: 'uncordon' }]] : [];
  const key = taint?.key ?? HARD_TAINT;
  const judgement = context.judge(node).find((one) => one.taint.key === key && one.verdict === 'orphaned');
  return judgement ? [[{ type: 'remove-taint', judgement }]] : [];
}

function forSpread({ pod, fit }: Facts, { index, key, skew }: BlockerOf<'TopologySpread'>): Options {
  const constraint = pod.unscheduled.spec.topologySpreadConstraints?.[index];
  const options: (Remedy | false)[] = [
    constraint?.nodeTaintsPolicy !== 'Honor' &&
      fit.nodes.some(({ blockers }) => blockers.some(({ code }) => code === 'UntoleratedTaint')) && {
        type: 'honor-taints',
        key,
      },
    constraint?.nodeAffinityPolicy === 'Ignore' && { type: 'honor-affinity', key },
    (constraint?.minDomains ?? 1) > 1 && { type: 'drop-min-domains', key },
    { type: 'raise-skew', key, to: skew },
  ];
  return options.flatMap((remedy) => (remedy ? [[remedy]] : []));
}

/** A pod of another revision of the same Deployment. */
export function isOtherRevision(pod: Pod, other: Pod): boolean {
  const { [REVISION_LABEL]: ours, ...rest } = pod.labels;
  const { [REVISION_LABEL]: theirs, ...otherRest } = other.labels;
  if (pod.namespace !== other.namespace || !ours || !theirs || ours === theirs) return false;
  if (pod.owner && other.owner)
    return pod.owner.name.slice(0, -ours.length) === other.owner.name.slice(0, -theirs.length);
  return Object.entries(rest).every(([key, value]) => otherRest[key] === value);
}

function forRival({ pod }: Facts, node: Node, old: Pod, ...otherwise: readonly Remedy[]): Options {
  const rollout: Remedy[] =
    old.nodeName === node.name && isOtherRevision(pod, old) ? [{ type: 'replace-old-pod', old }] : [];
  return [...rollout, ...otherwise].map((remedy) => [remedy]);
}

/** One entry for each thing that must be mended to lift the blocker. An empty entry cannot be. */
export function optionsFor(facts: Facts, node: Node, blocker: NodeBlocker): readonly Options[] {
  switch (blocker.code) {
    case 'NodeUnschedulable':
    case 'UntoleratedTaint':
      return [forTaintOrCordon(facts, node, blocker)];
    case 'NodeAffinity':
      return unmetBy(blocker).map((requirement) => forRequirement(facts, node, requirement));
    case 'InsufficientResource': {
      const cuts = lowerRequests(facts, blocker);
      return [cuts ? [cuts] : []];
    }
    case 'HostPort': {
      const { port, protocol } = blocker.port;
      // On the host's network, the API server fills in every hostPort again.
      const drop: Remedy[] = facts.pod.unscheduled.spec.hostNetwork ? [] : [{ type: 'drop-host-port', port, protocol }];
      return [forRival(facts, node, blocker.holder, ...drop)];
    }
    case 'TopologySpread':
      return [forSpread(facts, blocker)];
    case 'TopologySpreadMissingLabel':
      return [[[{ type: 'soften-spread', key: blocker.key }]]];
    case 'PodAffinity':
      return [[[{ type: 'soften-affinity', rule: 'podAffinity', key: blocker.term.topologyKey }]]];
    case 'PodAntiAffinity': {
      const key = blocker.term.topologyKey;
      return [forRival(facts, node, blocker.other, { type: 'soften-affinity', rule: 'podAntiAffinity', key })];
    }
    case 'ExistingPodAntiAffinity':
      return [forRival(facts, node, blocker.other)];
    case 'VolumeConflict':
      return [forRival(facts, node, blocker.holder)];
    default:
      return [[]];
  }
}
