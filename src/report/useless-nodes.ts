// The nodes that came and are of no use, as plain data.

import { qualifiedName } from '../api/identity.ts';
import { blockedPods } from '../explain/blocked-pods.ts';
import type { NodeRemedy } from '../explain/useless-nodes/agent-remedies.ts';
import type { AgentState } from '../explain/useless-nodes/agents.ts';
import { missingDevicesOf } from '../explain/useless-nodes/device-list.ts';
import type { Trouble } from '../explain/useless-nodes/device-troubles.ts';
import { newStartupTest } from '../explain/useless-nodes/startup-keys.ts';
import { startupPlans } from '../explain/useless-nodes/startup-remedies.ts';
import { startupTaintsOf } from '../explain/useless-nodes/startup-taints.ts';
import { sentences } from '../explain/wording/phrases.ts';
import type { Node } from '../resources/node.ts';
import { capitalized } from '../text/words.ts';
import type { ReportContext } from './basis.ts';

export interface NodeFix {
  readonly text: string;
  readonly commands: readonly string[];
}

interface Entry {
  readonly node: string;
  /** The DaemonSet that the node waits for, as namespace/name. */
  readonly agent: string | null;
  readonly agentState: AgentState['type'];
  readonly summary: string;
  /** Alternatives, best first. */
  readonly fixes: readonly NodeFix[];
}

export interface StartupEntry extends Entry {
  readonly key: string;
  readonly since: number | null;
  readonly stuck: boolean;
  /** Neither stuck, nor bound to be. */
  readonly starting: boolean;
  /** Each as namespace/name. */
  readonly blockedPods: readonly string[];
}

export interface DeviceEntry extends Entry {
  readonly resource: string;
  readonly reason: Trouble['reason'];
}

function nodeFix({ text, provisos = [], commands }: NodeRemedy): NodeFix {
  const checks = provisos.length > 0 && `Check first that ${provisos.join(', and that ')}.`;
  return { text: sentences(`${capitalized(text)}.`, checks), commands: commands() };
}

function agentFields(state: AgentState = { type: 'Unknown' }): Pick<Entry, 'agent' | 'agentState'> {
  return { agent: 'agent' in state ? qualifiedName(state.agent) : null, agentState: state.type };
}

/** Those that keep pods waiting come first, and then the oldest. */
export function startupEntries(nodes: readonly Node[], { view, policy, now }: ReportContext): StartupEntry[] {
  const covered = new Set(nodes);
  const found = startupTaintsOf(view, policy, now).filter(({ node }) => covered.has(node));
  const blocked = found.length > 0 ? blockedPods(view, new Set(found.map(({ node }) => node))) : undefined;
  const entries = found.map((startup): StartupEntry => {
    const { node, key, since = null, isStuck: stuck, isStarting: starting, agent, text: summary } = startup;
    const pods = (blocked?.get(node.name)?.get(key) ?? []).map(qualifiedName).sort();
    const fixes = startupPlans([startup]).flat().map(nodeFix);
    return { node: node.name, key, since, stuck, starting, ...agentFields(agent), summary, blockedPods: pods, fixes };
  });
  return entries.sort((a, b) => Number(b.blockedPods.length > 0) - Number(a.blockedPods.length > 0));
}

/** A node offers its devices only once it has started, so one with a start-up taint is left out. */
export function deviceEntries(
  nodes: readonly Node[],
  { view, policy, now }: Pick<ReportContext, 'view' | 'policy' | 'now'>,
): DeviceEntry[] {
  const isStartup = newStartupTest(view, policy);
  const started = nodes.filter((node) => !node.taints.some(({ key }) => isStartup(key, node)));
  return missingDevicesOf(started, view, now).map(({ node, resource, reason, agent, offer, why, remedy }) => ({
    node: node.name,
    resource,
    reason,
    ...agentFields(agent),
    summary: `It ${offer}. ${why}`,
    fixes: [nodeFix(remedy)],
  }));
}
