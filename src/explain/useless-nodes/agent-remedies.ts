// What to do about an agent that does not run, or does not work, on a node.

import { qualifiedName } from '../../api/identity.ts';
import type { Node, Taint } from '../../resources/node.ts';
import type { Pod } from '../../resources/pod.ts';
import type { DaemonSet } from '../../resources/workloads.ts';
import { shellCommand } from '../../text/shell.ts';
import { listed } from '../../text/words.ts';
import { kubectl, patchCommand } from '../fixes/commands.ts';
import { appendAt, guarded, type Patch, under } from '../fixes/json-patch.ts';
import type { Remedy } from '../fixes/remedy.ts';
import type { Requirement } from '../requirements.ts';
import { timePhrase } from '../scale-up/phrases.ts';
import { nodePhrase, placePhrase, taintKeyPhrase, workloadPhrase } from '../wording/phrases.ts';
import { daemonSetPhrase } from './agent-wording.ts';
import { type AgentState, waitingReason } from './agents.ts';

/** It is the same whichever pod waits, so `taints` can show it too. */
export interface NodeRemedy extends Remedy {
  readonly text: string;
  commands(): readonly string[];
}

export function mending(type: string, text: string, ...commands: readonly string[]): NodeRemedy {
  return { type, aim: 'mend', text, commands: () => commands };
}

export function awaitStart({ name }: Node, dueAt: number): NodeRemedy {
  const text = `wait for ${nodePhrase(name)} to finish starting, which should be by ${timePhrase(dueAt)}`;
  return { ...mending('await-start', text), perishable: true };
}

function onPod(verb: string, { name, namespace }: Pod): string {
  return kubectl(verb, { kind: 'Pod', name }, namespace);
}

export function listPodsOn({ name }: Node): string {
  return shellCommand('kubectl', 'get', 'pods', '-A', '--field-selector', `spec.nodeName=${name}`);
}

function admit(agent: DaemonSet, taints: readonly Taint[]): NodeRemedy {
  const text = `add a toleration of the taint ${listed(taints.map(taintKeyPhrase))} to ${daemonSetPhrase(agent)}`;
  // Its operator would undo a patch.
  if (agent.owner) return mending('admit-agent', `through ${workloadPhrase(agent.owner)}, which manages it, ${text}`);
  const { name, namespace, template = {}, generation } = agent;
  // Whatever the taint's value, so that the nodes of a second pool need no second edit.
  const additions = taints.map(({ key, effect }, index) =>
    appendAt(index === 0 ? template : { tolerations: [] }, ['tolerations'], { key, operator: 'Exists', effect }),
  );
  const unedited: Patch = generation ? [{ op: 'test', path: '/metadata/generation', value: generation }] : [];
  const patch = [...unedited, ...under('/spec/template/spec', guarded(template, additions))];
  return mending('admit-agent', text, patchCommand({ kind: 'DaemonSet', name }, namespace, patch));
}

/** A node's type, zone or system is a fact, which a label must not belie. */
function isFact({ key }: Requirement): boolean {
  return /(^|\.)(kubernetes\.io|karpenter\.\w+(\.\w+)?|amazonaws\.com)\/|^metadata\./.test(key);
}

/** Where to see why a pod does not run. One that never started has no log. */
export function inspect(pod: Pod): string[] {
  if (pod.unscheduled) return [shellCommand('taintwarden', 'explain', qualifiedName(pod))];
  const hasLog = !/Image|Creat/.test(waitingReason(pod) ?? '');
  return [onPod('describe', pod), ...(hasLog ? [logsOf(pod)] : [])];
}

export function mendAgent(state: AgentState, title: string, node: Node): NodeRemedy {
  const where = nodePhrase(node.name);
  if (state.type === 'Absent') return mending('install-agent', `install the ${title}`);
  if (!('agent' in state)) return mending('find-agent', `see that the ${title} runs on ${where}`, listPodsOn(node));
  const agent = daemonSetPhrase(state.agent);
  const describe = kubectl('describe', { kind: 'DaemonSet', name: state.agent.name }, state.agent.namespace);
  switch (state.type) {
    case 'KeptOff':
      return admit(state.agent, state.taints);
    case 'NotSelected': {
      const relabel = state.unmet.some(isFact) ? '' : `, or give the node ${placePhrase(state.unmet)}`;
      return mending('select-node', `widen the selector of ${agent} to take in ${where}${relabel}`, describe);
    }
    case 'NoPod':
      return mending('mend-agent', `find out why ${agent} has no pod on ${where}`, describe);
    case 'Unscheduled':
      return mending('mend-agent', `get the Pending pod of ${agent} onto ${where}`, ...inspect(state.pod));
    case 'NotReady':
      return mending('mend-agent', `find out what ails the pod of ${agent} on ${where}`, ...inspect(state.pod));
    case 'Ready':
      // Its successor has another name, so this fails if it is pasted twice.
      return mending('restart-agent', `restart the pod of ${agent} on ${where}`, onPod('delete', state.pod));
  }
}

/** Without --ignore-errors, kubectl stops at the first container that has not started. */
export function logsOf({ name, namespace }: Pod): string {
  const flags = ['--all-containers', '--ignore-errors', '--tail=50'];
  return shellCommand('kubectl', 'logs', `pod/${name}`, '-n', namespace, ...flags);
}
