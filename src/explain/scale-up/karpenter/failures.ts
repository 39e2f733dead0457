// Answers for a launch that fails, and for a machine that never joins.

import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import type { GroupFault, NodeGroup } from '../../../groups/group.ts';
import { launchFailureOf, type PoolGroup } from '../../../groups/node-pools.ts';
import type { ClusterEvent } from '../../../resources/event.ts';
import { shellCommand } from '../../../text/shell.ts';
import type { DiagnosisContext } from '../../context.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { adviceOnCloudError, MEND_JOINING, mending } from '../advice.ts';
import { describeCommand } from '../commands.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { knownPools } from './pools.ts';
import { errorPhrase } from './wording.ts';

export function listClaims({ name }: NodeGroup): string {
  return shellCommand('kubectl', 'get', 'nodeclaims.karpenter.sh', '-l', `${NODE_POOL_LABEL}=${name}`, '-o', 'wide');
}

export function mendJoining(group: NodeGroup): Fix {
  return mending('mend-joining', MEND_JOINING, listClaims(group));
}

export function cloudError(group: NodeGroup, error: Pick<GroupFault, 'code' | 'message'>): ScaleUp {
  const fix = mending('mend-launch', adviceOnCloudError(`${error.code} ${error.message}`), listClaims(group));
  const text = `NodePool ${group.name} fails to launch a node: ${errorPhrase(error)}.`;
  return scaleUp('CloudError', text, { group, fixes: () => [fix] });
}

export function errorIn({ reason, message }: ClusterEvent): Pick<GroupFault, 'code' | 'message'> {
  return { code: reason, message: message.replace(/^NodeClaim \S+ event: (.*with fleet error\(s\), )?|\.$/g, '') };
}

export function neverJoined(group: NodeGroup, text: string): ScaleUp {
  return scaleUp('NeverJoined', text, { group, fixes: () => [mendJoining(group)] });
}

/** What the pool's own status and claims say of its last launches. */
export function recordedFailure(group: NodeGroup): ScaleUp | undefined {
  const { fault, name } = group;
  if (fault?.type !== 'backoff') return undefined;
  return fault.code === 'RegistrationFailed'
    ? neverJoined(group, `The machines that NodePool ${name} launches do not join the cluster: ${errorPhrase(fault)}.`)
    : cloudError(group, fault);
}

/** Karpenter makes no decision, for any pool, while one claim has no machine. */
export function heldUp({ model }: DiagnosisContext): ScaleUp | undefined {
  const stuck = knownPools(model).find(({ group }) => group.inFlight.some(launchFailureOf));
  const failure = stuck && recordedFailure(stuck.group);
  return failure && { ...failure, text: `${failure.text} While that claim waits, Karpenter adds no node to any pool.` };
}

export function mendPool({ name, object, pool: { nodeClass, unmet } }: PoolGroup): Fix {
  const { kind, group, name: className } = nodeClass ?? {};
  if (!kind || !className || !unmet.some(({ type, status }) => type === 'NodeClassReady' && status === 'False'))
    return mending(
      'mend-pool',
      `mend what keeps NodePool ${name} from being Ready`,
      describeCommand(object.resource, name),
    );
  const text = unmet.some(({ reason }) => reason === 'NodeClassNotFound')
    ? `create ${kind} ${className}, or have NodePool ${name} name one that exists`
    : `mend ${kind} ${className}, whose conditions say what it lacks`;
  return mending('mend-pool', text, describeCommand([kind.toLowerCase(), group].filter(Boolean).join('.'), className));
}
