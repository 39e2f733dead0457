// The start-up taints that nodes still have, and why. We never remove one: only its agent knows that the node is fit.

import type { ClusterView } from '../../cluster/view.ts';
import type { Policy } from '../../policy/schema.ts';
import { findTaint, type Node, type Taint } from '../../resources/node.ts';
import type { Pod } from '../../resources/pod.ts';
import { repels } from '../../scheduler/plugins/taint-toleration.ts';
import { latest, MINUTE } from '../../text/time.ts';
import { guessAgent } from './agent-guess.ts';
import { Agent, type AgentState, isFailing, isFailure, isHopeless, isNamed, waitingReason } from './agents.ts';
import { knownLifting, type Lifting, newStartupTest, type StartupTest } from './startup-keys.ts';
import { describeStartupTaint } from './startup-wording.ts';

/** A node that installs a GPU driver takes nearly this long. The EBS plugin stops trying after it. */
export const STARTUP_TIME = 10 * MINUTE;

interface LifterState {
  readonly pod: Pod;
  /** Why none of its pods runs, such as CrashLoopBackOff. */
  readonly ailment: string | undefined;
  /** It is Pending, and does not tolerate the taint that it should lift. */
  readonly isLockedOut: boolean;
}

export interface StartupTaint {
  readonly node: Node;
  readonly key: string;
  /** These taints seldom say when they were added, so it is usually when the node was created. */
  readonly since: number | undefined;
  /** When the node, or the agent's pod on it, will have had time enough to start. */
  readonly dueAt: number;
  readonly isStuck: boolean;
  /** It is not stuck yet, and nothing says that it will be. */
  readonly isStarting: boolean;
  readonly lifting: Lifting;
  /** It is a guess, unless `lifting` names an agent. */
  readonly agent: AgentState;
  /** Undefined if no pod of the lifter is seen. */
  readonly lifter: LifterState | undefined;
  /** For a CSI driver's taint, whether the node's CSINode lists that driver. Undefined if there is none to see. */
  readonly isDriverRegistered: boolean | undefined;
  /** Another start-up taint keeps the agent off, so this one will go after that. */
  readonly follows: string | undefined;
  /** Who should lift it, and what ails them. It holds no age and no pod's name. */
  readonly text: string;
}

export const NETWORK_TAINTS = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/network-unavailable'];
const NETWORK: Lifting = {
  agent: {
    title: 'network plugin',
    name: /(^|-)(aws-node|calico-node|canal|ovnkube-node|kube-ovn-cni|kube-router|flannel(-ds)?|antrea-agent|weave-net|kindnet|cilium|anetd|azure-cns)$/,
  },
  isNetwork: true,
};
/** Anyone can give a pod a lifter's name, so only these namespaces count, and the agent's. */
const LIFTER_NAMESPACES = [
  'kube-system',
  'istio-system',
  'karpenter',
  'nrr-system',
  'openshift-cloud-controller-manager',
];

interface Sighting {
  readonly taint: Taint;
  readonly lifting: Lifting;
  readonly agent: AgentState;
}

function followed({ agent }: Sighting, all: readonly Sighting[]): string | undefined {
  // Two agents that each other's taints keep off wait for ever.
  const isFree = ({ key }: Taint): boolean =>
    all.some((other) => other.taint.key === key && other.agent.type !== 'KeptOff');
  return agent.type === 'KeptOff' && agent.taints.every(isFree) ? agent.taints[0]?.key : undefined;
}

/** Judges many nodes at one moment, and looks each agent up once. */
export class StartupSurvey {
  readonly #view: ClusterView;
  readonly #now: number;
  readonly #isStartup: StartupTest;
  readonly #agents = new Map<string, (node: Node) => AgentState>();
  readonly #lifters = new Map<RegExp, readonly Pod[]>();
  #isAnyReady: boolean | undefined;

  constructor(view: ClusterView, isStartup: StartupTest, now: number) {
    this.#view = view;
    this.#now = now;
    this.#isStartup = isStartup;
  }

  /** One for each key. A node that is going, or that has stopped reporting, is not starting. */
  on(node: Node): StartupTaint[] {
    if (node.taints.length === 0 || node.deleting || node.terminating) return [];
    if (findTaint(node, 'node.kubernetes.io/unreachable')) return [];
    const hard = node.taints.filter((taint) => repels(taint));
    const seen = hard
      .filter(({ key }, index) => hard.findIndex((one) => one.key === key) === index)
      .filter(({ key }) => !NETWORK_TAINTS.includes(key) && this.#isStartup(key, node))
      .map((taint) => this.#sight(node, taint, knownLifting(taint.key) ?? {}));
    const network = hard.find(({ key }) => NETWORK_TAINTS.includes(key));
    const isTold = seen.some(({ lifting, agent }) => lifting.isNetwork && agent.type !== 'Ready' && 'agent' in agent);
    const offline = network && !isTold && this.#sight(node, network, NETWORK);
    if (offline && this.#lacksNetwork(node, offline.agent)) seen.unshift(offline);
    return seen.map((one) => this.#judge(node, one, followed(one, seen)));
  }

  /** Any sick node has a network taint. It counts only where the network plugin has plainly failed to start. */
  #lacksNetwork({ name }: Node, plugin: AgentState): boolean {
    if (plugin.type === 'NotReady') return plugin.pod.waiting !== undefined;
    if (plugin.type !== 'Absent') return plugin.type === 'KeptOff' || plugin.type === 'Unscheduled';
    // A new cluster: its kubelets run daemons, and no node is Ready.
    this.#isAnyReady ??= [...this.#view.list('Node')].some(({ ready }) => ready);
    return !this.#isAnyReady && this.#view.podsOn(name).some(({ footprint, unready }) => footprint.daemon && !unready);
  }

  #sight(node: Node, taint: Taint, lifting: Lifting): Sighting {
    const stateOn = this.#agents.get(taint.key) ?? this.#findAgent(taint.key, lifting);
    this.#agents.set(taint.key, stateOn);
    return { taint, lifting, agent: stateOn(node) };
  }

  #findAgent(key: string, { agent, lifter }: Lifting): (node: Node) => AgentState {
    if (!agent) return lifter ? () => ({ type: 'Unknown' }) : guessAgent(key, this.#view);
    const named = Agent.named(this.#view, agent.name);
    return (node) => named.stateOn(node);
  }

  #judge(node: Node, sighting: Sighting, follows: string | undefined): StartupTaint {
    const { taint, lifting } = sighting;
    const { key } = taint;
    const drivers = key.includes('.csi.') ? this.#view.get('CSINode', node.name)?.drivers : undefined;
    const isDriverRegistered = drivers?.includes(key.split('/')[0] ?? '');
    // A driver that has registered does run there, under a name that we do not know.
    const agent: AgentState =
      sighting.agent.type === 'Absent' && isDriverRegistered ? { type: 'Unknown' } : sighting.agent;
    const lifter = this.#lifterOf(node, sighting);
    const since = taint.addedAt ?? node.createdAt;
    // Cilium's operator taints an old node again while its agent is being replaced.
    const replacedAt = 'pod' in agent && !isFailing(agent) ? agent.pod.boundAt : undefined;
    const dueAt = (latest(since, replacedAt) ?? 0) + STARTUP_TIME;
    const isStuck = this.#now >= dueAt;
    // Until a new node has a network, its other daemons may well crash.
    const isExcused = follows !== undefined || (isFailing(agent) && !node.ready && !lifting.isNetwork);
    const awaitsLifter = !lifting.agent || agent.type === 'Ready' || agent.type === 'NotReady';
    const isDoomed =
      (awaitsLifter && isFailure(lifter?.ailment) && (node.ready || lifter?.pod.nodeName !== node.name)) ||
      isHopeless(agent) ||
      (agent.type === 'KeptOff' && agent.taints.some((one) => one.key === key)) ||
      lifter?.isLockedOut === true;
    const isStarting = !isStuck && (isExcused || !isDoomed);
    const facts = { node, key, since, dueAt, isStuck, isStarting, lifting, agent, lifter, isDriverRegistered, follows };
    return { ...facts, text: describeStartupTaint(facts) };
  }

  #lifterOf(node: Node, { taint, lifting, agent }: Sighting): LifterState | undefined {
    const pattern = lifting.lifter?.name;
    if (!pattern) return undefined;
    const all =
      this.#lifters.get(pattern) ??
      [...new Set([...LIFTER_NAMESPACES, ...('agent' in agent ? [agent.agent.namespace] : [])])]
        .flatMap((namespace) => [...this.#view.list('Pod', namespace)])
        .filter(({ name, labels }) => isNamed(pattern, name, labels));
    this.#lifters.set(pattern, all);
    // On Azure each node has its own.
    const local = this.#view
      .podsOn(node.name)
      .filter((pod) => pod.footprint.daemon && isNamed(pattern, pod.name, pod.labels));
    const ailmentOf = (pod: Pod): string | undefined =>
      waitingReason(pod) ?? (pod.phase === 'Running' ? undefined : pod.phase);
    const pods = local.length > 0 ? local : all;
    const pod = pods.find((one) => !ailmentOf(one)) ?? pods[0];
    const isLockedOut = pod?.unscheduled !== undefined && repels(taint, pod.unscheduled.spec.tolerations);
    return pod && { pod, ailment: ailmentOf(pod), isLockedOut };
  }
}

/** The oldest first. */
export function startupTaintsOf(view: ClusterView, policy: Policy, now: number): StartupTaint[] {
  const survey = new StartupSurvey(view, newStartupTest(view, policy), now);
  return [...view.list('Node')]
    .flatMap((node) => survey.on(node))
    .sort((a, b) => (a.since ?? 0) - (b.since ?? 0) || (a.node.name < b.node.name ? -1 : 1));
}
