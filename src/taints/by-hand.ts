// How a person checks an orphan and removes it.

import { AUTOSCALER, CORDON_TAINT, HARD_TAINT, STATUS_CONFIG_MAP } from '../api/well-known.ts';
import { machineNamedBy } from '../resources/machine.ts';
import type { Node, Taint } from '../resources/node.ts';
import { kubectlTarget, shellCommand } from '../text/shell.ts';
import { formatTime } from '../text/time.ts';
import type { Judgement, Omission } from './judgement.ts';

type PatchOperation =
  | { readonly op: 'test'; readonly path: string; readonly value: string | object }
  | { readonly op: 'remove'; readonly path: string };

interface RemovalByHand {
  /** RFC 6902. It fails if the taint has moved, or has been set anew. */
  readonly patch: readonly PatchOperation[];
  /** They show what a dump left out, so they come before `commands`. */
  readonly checks: readonly string[];
  /** They fail in the same way. */
  readonly commands: readonly string[];
}

function checkFor(omission: Omission, node: Node): string[] {
  const machine = machineNamedBy(node);
  switch (omission) {
    case 'Events':
      return ['events', '-A', '--field-selector', `source=${AUTOSCALER}`];
    case 'Pods':
      return ['pods', '-A', '--field-selector', `spec.nodeName=${node.name}`];
    case 'Machine':
      return [...kubectlTarget(`machines.${machine?.group}`, machine?.name ?? ''), `--namespace=${machine?.namespace}`];
    case 'ManagedFields':
      return [...kubectlTarget('node', node.name), '-o', 'yaml', '--show-managed-fields'];
    case 'Status':
      return ['configmaps', '-A', '-o', 'yaml', '--field-selector', `metadata.name=${STATUS_CONFIG_MAP}`];
  }
}

export function checksFor({ node, omissions = [] }: Judgement): string[] {
  return omissions.map((omission) => shellCommand('kubectl', 'get', ...checkFor(omission, node)));
}

export function uncordonCommand({ name }: Node): string {
  return shellCommand('kubectl', 'uncordon', name.startsWith('-') ? `node/${name}` : name);
}

/** A field that is absent cannot be tested, so a taint with no value is tested whole. */
function testsOf(path: string, { key, value, effect, addedAt }: Taint): PatchOperation[] {
  if (value === '')
    return [{ op: 'test', path, value: { key, effect, ...(addedAt && { timeAdded: formatTime(addedAt) }) } }];
  return [
    { op: 'test', path: `${path}/key`, value: key },
    { op: 'test', path: `${path}/value`, value },
  ];
}

/** From the end, so that each index still holds when its turn comes. */
export function removalOf(node: Node, keys: readonly string[], uncordons: boolean): PatchOperation[] {
  const removals = node.taints.map((taint, index): PatchOperation[] => {
    const path = `/spec/taints/${index}`;
    return keys.includes(taint.key) ? [...testsOf(path, taint), { op: 'remove', path }] : [];
  });
  return [...removals.reverse().flat(), ...(uncordons ? [{ op: 'remove', path: '/spec/unschedulable' } as const] : [])];
}

/** A hard taint goes together with the node's cordon, since nothing else would lift that afterwards. */
export function removalByHand(judgement: Judgement): RemovalByHand {
  const { node, taint } = judgement;
  const uncordons = taint.key === HARD_TAINT && node.cordoned;
  // `kubectl taint` ignores the value, and would remove a newer, live taint. The node controller lifts the cordon's mirror.
  const guarded = JSON.stringify(removalOf(node, [taint.key], uncordons));
  return {
    patch: removalOf(node, uncordons ? [taint.key, CORDON_TAINT] : [taint.key], uncordons),
    checks: checksFor(judgement),
    commands: [shellCommand('kubectl', 'patch', ...kubectlTarget('node', node.name), '--type=json', '-p', guarded)],
  };
}
