// How a person checks an orphan and removes it.
import { machineNamedBy } from '../cluster/machine.ts';
import type { Node } from '../cluster/node.ts';
import { AUTOSCALER, CORDON_TAINT, HARD_TAINT } from '../cluster/well-known.ts';
import { kubectlTarget, shellCommand } from '../text/shell.ts';
import type { Judgement, Omission } from './judgement.ts';

export type PatchOperation =
  | { readonly op: 'test'; readonly path: string; readonly value: string }
  | { readonly op: 'remove'; readonly path: string };

export interface RemovalByHand {
  /** RFC 6902. It fails if the taint has moved, or has been set anew. */
  readonly patch: readonly PatchOperation[];
  /** They show what a dump left out, so they come before `commands`. */
  readonly checks: readonly string[];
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
      return ['configmaps', '-A', '-o', 'yaml', '--field-selector', 'metadata.name=cluster-autoscaler-status'];
  }
}

export function checksFor({ node, omissions = [] }: Judgement): string[] {
  return omissions.map((omission) => shellCommand('kubectl', 'get', ...checkFor(omission, node)));
}

export function uncordonCommand({ name }: Node): string {
  return shellCommand('kubectl', 'uncordon', name.startsWith('-') ? `node/${name}` : name);
}

/** A hard taint goes together with the node's cordon, and the taint that mirrors it. */
export function removalByHand(judgement: Judgement): RemovalByHand {
  const { node, taint } = judgement;
  const uncordons = taint.key === HARD_TAINT && node.cordoned;
  const removals = node.taints.flatMap(({ key, value }, index): PatchOperation[][] => {
    if (key !== taint.key && !(uncordons && key === CORDON_TAINT)) return [];
    const path = `/spec/taints/${index}`;
    const sameValue: PatchOperation[] = value === '' ? [] : [{ op: 'test', path: `${path}/value`, value }];
    return [[{ op: 'test', path: `${path}/key`, value: key }, ...sameValue, { op: 'remove', path }]];
  });
  return {
    // From the end, so that each index still holds when its turn comes.
    patch: [
      ...removals.reverse().flat(),
      ...(uncordons ? [{ op: 'remove', path: '/spec/unschedulable' } as const] : []),
    ],
    checks: checksFor(judgement),
    // The cordon first: once the taint is gone, nothing else will lift it.
    commands: [
      ...(uncordons ? [uncordonCommand(node)] : []),
      shellCommand('kubectl', 'taint', ...kubectlTarget('node', node.name), `${taint.key}-`),
    ],
  };
}
