// No node offers the device that the pod asks for, and some offer the same hardware under another name.

import type { V1PodSpec } from '@kubernetes/client-node';
import type { Node } from '../../resources/node.ts';
import { type UnscheduledPod, withSpec } from '../../resources/pod.ts';
import { listed } from '../../text/words.ts';
import type { NodeFinding } from '../causes/cause.ts';
import { causeOf } from '../causes/index.ts';
import { shortageOf } from '../causes/insufficient-resource/shortage.ts';
import type { DiagnosisContext, Facts } from '../context.ts';
import { isStaying } from '../departure.ts';
import type { Fit } from '../fit.ts';
import { type Patch, removeAt, setAt } from '../fixes/json-patch.ts';
import { applyEdits, combined, type Fix, fixOf, type Remedy, wouldFit } from '../fixes/remedy.ts';
import { renewal } from '../fixes/renewal.ts';
import { matchesAffinity, obstaclesOn } from '../misses.ts';
import { nodePhrase, sentences } from '../wording/phrases.ts';
import { isMisspelt, otherNamesOf } from './device-kinds.ts';
import { hasUnhealthy } from './devices.ts';

const MAX_NAMES = 2;

const isSlice = (name: string): boolean => name.includes('/mig-');
const isShared = (name: string): boolean => name.endsWith('.shared');

function renamed(spec: V1PodSpec, from: string, to: string): Patch {
  return (['initContainers', 'containers'] as const).flatMap((list) =>
    (spec[list] ?? []).flatMap(({ resources }, index) =>
      (['limits', 'requests'] as const).flatMap((field): Patch => {
        const [amount, path] = [resources?.[field]?.[from], [list, index, 'resources', field]];
        return amount === undefined ? [] : [...removeAt(spec, [...path, from]), setAt(spec, [...path, to], amount)];
      }),
    ),
  );
}

function request(from: string, to: string): Remedy {
  const share = isShared(to) ? 'it can share a GPU with other pods' : `${to} is enough for it`;
  return {
    type: 'rename-device',
    aim: isMisspelt(from, to) ? 'correct-slip' : 'change-intent',
    subject: to,
    text: `request ${to} in place of ${from}`,
    provisos: isMisspelt(from, to) ? [] : [share],
    discreet: true,
    patchSpec: (spec) => renamed(spec, from, to),
  };
}

function howCome(asked: string, names: readonly string[]): string | false {
  if (names.some(isSlice))
    return isSlice(asked) ? 'Its GPUs are cut into other MIG slices.' : 'Its GPUs are cut into MIG slices.';
  if (names.some(isShared)) return 'Its GPUs are shared, and so renamed.';
  return isSlice(asked) && 'Its GPUs are not offered as MIG slices.';
}

export function renamedDevice(
  resource: string,
  pod: UnscheduledPod,
  fit: Fit,
  context: DiagnosisContext,
): NodeFinding | undefined {
  const matching = fit.nodes.where(matchesAffinity);
  if (matching.someNode((node) => node.allocatable[resource] || hasUnhealthy(node, resource))) return undefined;
  const renaming = context.model.tally(`other names of ${resource}`, ({ node }) =>
    otherNamesOf(resource, node).length > 0 ? [node] : [],
  );
  if (renaming.size === 0) return undefined;
  const namesOn = (node: Node): string[] =>
    renaming.has(node) ? otherNamesOf(resource, node).filter((name) => !pod.footprint.requests[name]) : [];
  const candidates = matching.whereNode((node) => namesOn(node).length > 0 && isStaying(node, context)).nearestFirst();
  if (candidates.size === 0) return undefined;
  const { node } = candidates.first;
  const blocker = shortageOf(candidates.first, resource);
  const rest = obstaclesOn(candidates.first).filter((one) => one !== blocker);
  const names = namesOn(node);
  const fixes = (facts: Facts): Fix[] => {
    const renewed = renewal(facts);
    if (renewed) return [renewed];
    if (facts.scaleUp?.isSupplied) return [];
    const planFor = (name: string): Remedy[] => {
      const [renaming, { spec }] = [request(resource, name), facts.pod.unscheduled];
      // A pod may tolerate the taint of a device only if it asks for that device.
      const edited = { ...facts, pod: withSpec(facts.pod, applyEdits(spec, [renaming])?.spec ?? spec) };
      return combined([[renaming], ...rest.map((one) => causeOf(one).options(one, node, edited))])[0] ?? [renaming];
    };
    const renamings = names.map(planFor).filter((remedies) => wouldFit(facts, node, remedies));
    if (renamings.length > 0) return renamings.slice(0, MAX_NAMES).map((remedies) => ({ remedies, node }));
    // Only now, since it takes the hardware from those who use it as it is.
    const text = `add a node that offers ${resource}, or set ${nodePhrase(node.name)} up to offer it`;
    return [fixOf({ type: 'reconfigure-device', aim: 'supply', text })];
  };
  return {
    type: 'blocked',
    candidates,
    blocker,
    cause: () => 'InsufficientResource',
    summary: ({ describe }) =>
      sentences(
        `The pod requests ${resource}, which no node${matching.size < fit.nodes.size ? ' that it may run on' : ''} offers: ${node.name} offers ${listed(names.toReversed(), 4)} instead.`,
        howCome(resource, names),
        rest.length > 0 && `Besides, it ${describe(rest)}.`,
      ),
    concealed: () => `The pod requests ${resource}, and the nodes offer ${listed(names.toReversed(), 4)} instead.`,
    essence: () => [resource, names],
    fixes,
  };
}
