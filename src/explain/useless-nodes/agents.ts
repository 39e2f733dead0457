// Finds the daemon that a node depends on, and what ails it there.

import type { Identity } from '../../api/identity.ts';
import { type Labels, labelValue } from '../../api/selectors.ts';
import { type ClusterView, spares } from '../../cluster/view.ts';
import { daemonTolerations } from '../../groups/daemons.ts';
import type { Node, Taint } from '../../resources/node.ts';
import type { Pod, UnscheduledPod } from '../../resources/pod.ts';
import type { DaemonSet } from '../../resources/workloads.ts';
import { NodeInfo } from '../../scheduler/node-info.ts';
import { mismatchWith } from '../../scheduler/plugins/node-affinity.ts';
import { repels } from '../../scheduler/plugins/taint-toleration.ts';
import { pinnedNode, type Requirement, unmetBy } from '../requirements.ts';
import { roleOf } from '../taint-roles.ts';

export type AgentName = Pick<Identity, 'namespace' | 'name'>;

/** `agent` is the DaemonSet. */
export type AgentState =
  /** Nothing says which program it is. */
  | { readonly type: 'Unknown' }
  | { readonly type: 'Unseen'; readonly detail: string }
  /** It has no pod on any node. With `sawDaemonSets`, it has no DaemonSet either. */
  | { readonly type: 'Absent'; readonly sawDaemonSets: boolean }
  | { readonly type: 'NotSelected'; readonly agent: DaemonSet; readonly unmet: readonly Requirement[] }
  | { readonly type: 'KeptOff'; readonly agent: DaemonSet; readonly taints: readonly Taint[] }
  /** `suspects` is set where its DaemonSet was not seen: the node's taints, which it may not tolerate. */
  | { readonly type: 'NoPod'; readonly agent: AgentName; readonly suspects?: readonly Taint[] }
  | { readonly type: 'Unscheduled'; readonly agent: AgentName; readonly pod: UnscheduledPod }
  /** `reason` is why a container waits, such as CrashLoopBackOff. */
  | { readonly type: 'NotReady'; readonly agent: AgentName; readonly pod: Pod; readonly reason: string | undefined }
  | { readonly type: 'Ready'; readonly agent: AgentName; readonly pod: Pod };

/** A container that waits for this reason has failed, and is not merely slow to start. */
export function isFailure(reason = ''): boolean {
  return /BackOff|Err|Invalid/.test(reason);
}

export function isFailing(state: AgentState): boolean {
  return state.type === 'NotReady' && isFailure(state.reason);
}

/** There is no reason to think that time alone will bring the agent to the node. */
export function isHopeless(state: AgentState): boolean {
  if (state.type === 'KeptOff') return state.taints.some(({ key }) => roleOf(key) !== 'condition');
  return state.type === 'Absent' || isFailing(state);
}

const NAME_LABELS = ['k8s-app', 'app', 'app.kubernetes.io/name', 'name'];

/** Charts rename a DaemonSet more often than they change its pods' labels. */
export function isNamed(pattern: RegExp, name: string, labels: Labels): boolean {
  return pattern.test(name) || NAME_LABELS.some((key) => pattern.test(labelValue(labels, key) ?? ''));
}

function agentOf({ namespace, owner, name }: Pod): AgentName {
  return { namespace, name: owner?.name ?? name };
}

/** Why its first container waits. One that waits only for an init container says nothing. */
export function waitingReason({ waiting = [] }: Pod): string | undefined {
  return (waiting.find(({ reason }) => reason !== 'PodInitializing') ?? waiting[0])?.reason || undefined;
}

function stateOfPod(pod: Pod): AgentState {
  const isWell = pod.phase === 'Running' && !pod.unready && !pod.waiting && pod.deletionAt === undefined;
  if (isWell) return { type: 'Ready', agent: agentOf(pod), pod };
  const phase = pod.phase === 'Running' ? undefined : pod.phase;
  const reason = pod.deletionAt === undefined ? (waitingReason(pod) ?? phase) : 'Terminating';
  return { type: 'NotReady', agent: agentOf(pod), pod, reason };
}

/** The nearest to running on the node comes first. */
const PROGRESS: readonly AgentState['type'][] = ['NoPod', 'KeptOff', 'NotSelected'];

/** One agent, on whichever node it is asked about. What is the same for every node is looked up once. */
export class Agent {
  readonly #view: ClusterView;
  readonly #isIt: (agent: AgentName, labels: Labels) => boolean;
  readonly #daemonSets: readonly DaemonSet[];
  readonly #families = new Map<object, boolean>();
  #unscheduled: Map<string | undefined, UnscheduledPod> | undefined;
  #elsewhere: AgentState | undefined;

  constructor(view: ClusterView, isIt: (agent: AgentName, labels: Labels) => boolean) {
    this.#view = view;
    this.#isIt = isIt;
    this.#daemonSets = [...view.list('DaemonSet')]
      .filter((daemonSet) => isIt(daemonSet, daemonSet.podLabels))
      .sort((a, b) => a.name.localeCompare(b.name));
  }

  static named(view: ClusterView, pattern: RegExp): Agent {
    return new Agent(view, ({ name }, labels) => isNamed(pattern, name, labels));
  }

  /** Of its pods that are bound to the node, one that ails if there is one. */
  podOn({ name }: Node): AgentState | undefined {
    const pods = this.#view.podsOn(name).filter((pod) => this.#owns(pod));
    const staying = pods.filter(({ deletionAt }) => deletionAt === undefined);
    const states = (staying.length > 0 ? staying : pods).map(stateOfPod);
    return states.find(isFailing) ?? states.find(({ type }) => type === 'NotReady') ?? states[0];
  }

  stateOn(node: Node): AgentState {
    const running = this.podOn(node);
    if (running) return running;
    this.#unscheduled ??= new Map(
      [...this.#view.unscheduledPods()]
        .filter((pod) => this.#owns(pod))
        .map((pod) => [pinnedNode(pod.unscheduled.spec), pod]),
    );
    const pod = this.#unscheduled.get(node.name);
    if (pod) return { type: 'Unscheduled', agent: agentOf(pod), pod };
    const [nearest] = this.#daemonSets
      .map((daemonSet) => this.#whyNotOn(node, daemonSet))
      .sort((a, b) => PROGRESS.indexOf(a.type) - PROGRESS.indexOf(b.type));
    if (nearest) return nearest;
    this.#elsewhere ??= this.#withoutDaemonSet();
    const suspects = node.taints.filter((taint) => repels(taint, daemonTolerations({ containers: [] })));
    return this.#elsewhere.type === 'NoPod' ? { ...this.#elsewhere, suspects } : this.#elsewhere;
  }

  #owns(pod: Pod): boolean {
    if (!pod.footprint.daemon) return false;
    // The pods of a DaemonSet share one record of their owner.
    const family = pod.owner ?? pod;
    if (!this.#families.has(family)) this.#families.set(family, this.#isIt(agentOf(pod), pod.labels));
    return this.#families.get(family) === true;
  }

  #whyNotOn(node: Node, agent: DaemonSet): AgentState {
    const { template = { containers: [] } } = agent;
    const mismatch = mismatchWith(template)(new NodeInfo(node, []));
    if (mismatch) return { type: 'NotSelected', agent, unmet: unmetBy(mismatch) };
    const tolerations = daemonTolerations(template);
    const taints = node.taints.filter((taint) => repels(taint, tolerations));
    if (taints.length > 0) return { type: 'KeptOff', agent, taints };
    const gap = this.#view.gap('Pod');
    const isSeen = !gap || spares(gap, agent.namespace);
    return isSeen ? { type: 'NoPod', agent } : { type: 'Unseen', detail: gap.detail };
  }

  /** Its pods may belong to a kind of DaemonSet that we do not read. */
  #withoutDaemonSet(): AgentState {
    const view = this.#view;
    for (const { name } of view.list('Node')) {
      const pod = view.podsOn(name).find((one) => this.#owns(one));
      if (pod) return { type: 'NoPod', agent: agentOf(pod) };
    }
    const [sawDaemonSets, gap] = [!view.gap('DaemonSet'), view.gap('Pod')];
    return gap && !sawDaemonSets ? { type: 'Unseen', detail: gap.detail } : { type: 'Absent', sawDaemonSets };
  }
}
