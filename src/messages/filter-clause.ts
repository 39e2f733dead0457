// One reason from a scheduler's filter. The autoscaler and Volcano run the same filters, and repeat their words.
import { CORDON_TAINT, HARD_TAINT, KARPENTER_TAINT } from '../api/well-known.ts';
import { bindingMeaning } from './binding-phrases.ts';
import type { Meaning } from './meaning.ts';
import { nodeMeaning } from './node-phrases.ts';
import { podMeaning } from './pod-phrases.ts';
import { afterPrefix, between, cut } from './scan.ts';

const OLD_RESOURCE_NAMES = new Map([
  ['CPU', 'cpu'],
  ['Memory', 'memory'],
  ['PodCount', 'pods'],
  ['PodExceedsFreeCPU', 'cpu'],
  ['PodExceedsFreeMemory', 'memory'],
]);

const TAINT_NOTES = new Map([
  [HARD_TAINT, 'Cluster Autoscaler sets it on a node that it means to delete'],
  [KARPENTER_TAINT, 'Karpenter sets it on a node that it means to delete'],
  ['node-role.kubernetes.io/control-plane', 'it marks the control plane'],
  ['node-role.kubernetes.io/master', 'it marks the control plane'],
  [CORDON_TAINT, 'it marks a cordon'],
  ['node.kubernetes.io/unreachable', 'it marks a node whose kubelet has stopped reporting'],
  ['node.cloudprovider.kubernetes.io/uninitialized', 'it stays until the cloud controller has set the node up'],
]);

function shortage(words: string): Meaning | undefined {
  const amounts = afterPrefix(words, "Node didn't have enough resource: ");
  const [spelling, figures] = cut(amounts ?? afterPrefix(words, 'Insufficient ') ?? '', ', ');
  const name = words.startsWith('PodExceeds')
    ? OLD_RESOURCE_NAMES.get(words)
    : (OLD_RESOURCE_NAMES.get(spelling) ?? spelling);
  if (!name || name.includes(' ')) return undefined;
  if (name === 'pods') return nodeMeaning('Too many pods');
  const by = `too little unreserved ${name} for the pod's request${figures ? ` (${figures})` : ''}`;
  return { code: 'InsufficientResource', detail: name, by };
}

export function untolerated(taint: string): Meaning {
  const note = TAINT_NOTES.get(cut(cut(taint, ':')[0], '=')[0]);
  const by = `the taint ${taint}, which the pod does not tolerate${note ? ` (${note})` : ''}`;
  return { code: 'UntoleratedTaint', detail: taint, by };
}

function namedTaint(words: string): Meaning | undefined {
  const [inside, rest] = cut(
    afterPrefix(words, 'had untolerated taint {') ?? afterPrefix(words, 'had taint {') ?? '',
    '}',
  );
  if (rest !== '' && rest !== ", that the pod didn't tolerate") return undefined;
  const [key, value = ''] = cut(inside, ':');
  return untolerated(value.trim() === '' ? key : `${key}=${value.trim()}`);
}

/** A PreFilter plugin narrowed the nodes down before any filter ran. */
function narrowed(words: string): Meaning | undefined {
  if (words === 'node is filtered out by the prefilter result')
    return { code: 'NodeAffinity', by: 'a pin to other nodes, such as a DaemonSet gives its pod' };
  if (!words.startsWith("didn't satisfy plugin")) return undefined;
  const plugins = between(words, '[', ']') ?? afterPrefix(words, "didn't satisfy plugin ");
  if (plugins === undefined) return undefined;
  if (plugins === 'NodeAffinity')
    return {
      code: 'NodeAffinity',
      by: "the pod's node affinity, which pins it by name to another node, as a DaemonSet's does",
    };
  if (plugins === 'VolumeBinding')
    return { code: 'VolumeNodeAffinity', by: "one of the pod's volumes, which is local to another node" };
  return { code: 'Other', detail: plugins, by: `these scheduler plugins, before any filter ran: ${plugins}` };
}

const WRAPPERS = ['error while running ', 'running ', 'error getting PVC ', 'could not find ', 'looking up PVC '];

/** Drops what a plugin's caller puts around its reason. */
function unwrapped(words: string): string {
  const [reason] = cut(words, ' (repeated ');
  if (reason.startsWith('plugin ')) return cut(reason, ' predicates failed ')[1] ?? reason;
  if (reason.startsWith('SchedulerPredicates failed due to '))
    return between(reason, ' due to ', ', which is unexpected') ?? reason;
  const isWrapped = WRAPPERS.some((start) => reason.startsWith(start));
  return (isWrapped ? cut(reason, ': ')[1] : undefined) ?? reason;
}

export function filterMeaning(clause: string): Meaning | undefined {
  const reason = unwrapped(clause);
  const words = afterPrefix(reason, 'node(s) ') ?? reason;
  return (
    nodeMeaning(words) ??
    shortage(words) ??
    namedTaint(words) ??
    narrowed(words) ??
    podMeaning(words) ??
    bindingMeaning(words)
  );
}
