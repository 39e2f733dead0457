// Why a pod that was deleted is still there long after its grace period, and the two ways to end that.

import type { ClusterView } from '../cluster/view.ts';
import type { Pod } from '../resources/pod.ts';
import { shellCommand } from '../text/shell.ts';
import { formatDuration, MINUTE } from '../text/time.ts';
import { listed } from '../text/words.ts';
import { type Advice, mend } from './fixes/advice.ts';
import { describeNodeCommand, kubectl, patchCommand } from './fixes/commands.ts';
import type { Patch } from './fixes/json-patch.ts';
import { sparesNamesake } from './fixes/json-patch.ts';
import { nodePhrase, sentences } from './wording/phrases.ts';

/** How the pod is spoken of. One of another namespace may have to go unnamed, with its finalizers. */
export interface Mention {
  readonly who: string;
  readonly isUnnamed?: boolean;
}

export const FORCING_RISK =
  'That stops no process: one that still runs keeps its memory and ports, and can corrupt a volume or a quorum that it shares with its replacement';

/** A kubelet that ends a pod marks it finished, and it then holds nothing. So the node is suspected before a finalizer. */
export function hindranceOf({ nodeName = '', finalizers }: Pod, view: ClusterView): 'node' | 'finalizers' | 'kubelet' {
  const node = view.get('Node', nodeName);
  if (nodeName && (node ? !node.ready : !view.gap('Node'))) return 'node';
  return finalizers ? 'finalizers' : 'kubelet';
}

function finalizerPhrase({ finalizers = [] }: Pod, { isUnnamed }: Mention): string {
  return `${finalizers.length === 1 ? 'finalizer' : 'finalizers'}${isUnnamed ? '' : ` ${listed(finalizers)}`}`;
}

export function whyOverdue(leaver: Pod, mention: Mention, view: ClusterView): string {
  const held = leaver.finalizers && `It is held by its ${finalizerPhrase(leaver, mention)}`;
  const isSeen = view.get('Node', leaver.nodeName ?? '') !== undefined;
  return {
    node: sentences('That node is not Ready, so no kubelet confirms its end.', held && `${held} too.`),
    finalizers: `${held}, and its kubelet has not reported it finished.`,
    kubelet: `${isSeen ? 'The node is Ready, but its' : 'Its'} kubelet has not ended it.`,
  }[hindranceOf(leaver, view)];
}

/** Whole minutes, and a lower bound, so that it stays true where it is written down. */
export function latenessOf({ deletionAt = 0 }: Pod, now: number): string {
  return formatDuration(Math.floor((now - deletionAt) / MINUTE) * MINUTE);
}

export function lookInto(leaver: Pod, mention: Mention, view: ClusterView): Advice {
  const { name, namespace, nodeName = '' } = leaver;
  const [node, { who }] = [nodePhrase(nodeName), mention];
  const hindrance = hindranceOf(leaver, view);
  const text = {
    node: `bring ${node} back, so that its kubelet ends ${who}. If the machine is off for good, delete the Node, and its pods go with it`,
    finalizers: `find out why the controller behind the ${finalizerPhrase(leaver, mention)} does not release ${who}, and why the kubelet of ${node} has not ended it`,
    kubelet: `mend ${node}: the events of ${who}, or the kubelet's log, say why it cannot be ended, such as a hung process, or a network or a volume that cannot be taken down`,
  }[hindrance];
  const describe =
    hindrance === 'node' ? describeNodeCommand(nodeName) : kubectl('describe', { kind: 'Pod', name }, namespace);
  return mend(text, describe);
}

/** Only the UID spares a namesake, and `kubectl delete` sends that only in a raw request. */
function forceCommands({ name, namespace, uid, finalizers }: Pod): string[] {
  if (!uid) return [];
  const options = { kind: 'DeleteOptions', apiVersion: 'v1', gracePeriodSeconds: 0, preconditions: { uid } };
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}`;
  const body = shellCommand('printf', '%s', JSON.stringify(options));
  const release: Patch = [
    ...sparesNamesake(uid),
    { op: 'test', path: '/metadata/finalizers', value: finalizers },
    { op: 'remove', path: '/metadata/finalizers' },
  ];
  return [
    `${body} | ${shellCommand('kubectl', 'delete', '--raw', path, '-f', '-')}`,
    ...(finalizers ? [patchCommand({ kind: 'Pod', name }, namespace, release)] : []),
  ];
}

export function forceDeletion(overdue: readonly Pod[], names: string): Advice {
  const hasFinalizers = overdue.some(({ finalizers }) => finalizers);
  const text = `as a last resort, force-delete ${names}${hasFinalizers ? ', and remove the finalizers' : ''}`;
  return {
    ...mend(text, ...overdue.flatMap(forceCommands)),
    provisos: [
      'its containers have stopped, or the machine is off',
      ...(hasFinalizers ? ['the clean-up that a finalizer waits for is done, since it will be skipped'] : []),
    ],
  };
}
