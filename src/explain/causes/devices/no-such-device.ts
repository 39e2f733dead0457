// No node that the pod may run on could give it its devices, even if all of them were free.

import type { Node } from '../../../resources/node.ts';
import type { Tally } from '../../../scheduler/devices/allocate.ts';
import { inventoryOf, type Offer } from '../../../scheduler/devices/inventory.ts';
import { counted, listed } from '../../../text/words.ts';
import type { DiagnosisContext } from '../../context.ts';
import type { Fit } from '../../fit.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { renewal } from '../../fixes/renewal.ts';
import { isNearMiss } from '../../fixes/spelling.ts';
import { blockersOf, matchesAffinity } from '../../misses.ts';
import type { Blocked, NodeSet } from '../../node-set.ts';
import { mendAgent } from '../../useless-nodes/agent-remedies.ts';
import { describeAgent } from '../../useless-nodes/agent-wording.ts';
import { Agent, type AgentState } from '../../useless-nodes/agents.ts';
import { instanceTypeOf } from '../../useless-nodes/node-traits.ts';
import { namesOf, sentences } from '../../wording/phrases.ts';
import type { NodeFinding } from '../cause.ts';
import { listSlices } from './faults.ts';
import { type Lack, lackOn, STAGES, unequippedFor } from './lack.ts';
import { askPhrase, celPhrase, claimPhrase, valuesIn, valuesPhrase } from './phrases.ts';
import { outdatedClaim, remake } from './remedies.ts';

interface Account {
  /** Follows "The pod's claim needs a device of class gpu, and". */
  readonly text: string;
  readonly remedies: readonly Remedy[];
  readonly isMendable?: boolean;
}

const NODES_JUDGED = 500;
const AILING: readonly AgentState['type'][] = ['NotReady', 'Unscheduled', 'KeptOff', 'NoPod'];

function driverOf({ ask }: Lack, { view }: DiagnosisContext): string | undefined {
  const selectors = view.get('DeviceClass', ask.className)?.selectors ?? [];
  return /device\.driver\s*==\s*["']([\w.-]+)["']/.exec(selectors.join())?.[1];
}

/** The driver of gpu.nvidia.com has both "dra" and "nvidia" in its name. */
function ailingDriver(driver: string, nodes: readonly Node[], { view }: DiagnosisContext): Account | undefined {
  const agent = Agent.named(view, new RegExp(`^(?=.*\\bdra\\b)(?=.*${driver.split('.').at(-2) ?? driver})`));
  const states = nodes.slice(0, NODES_JUDGED).map((node) => ({ node, state: agent.stateOn(node) }));
  const found = AILING.map((type) => states.find(({ state }) => state.type === type)).find(Boolean);
  if (!found) return undefined;
  const { node, state } = found;
  const text = `${node.name} publishes none. ${describeAgent(state, 'DRA driver', (name) => `The driver, ${name},`)}.`;
  const remedy = { ...mendAgent(state, 'DRA driver', node), provisos: ['the node has that hardware'] };
  return { text, remedies: [remedy], isMendable: true };
}

function addNodeFor({ ask }: Lack): Remedy {
  const which = ask.selectors.length > 0 ? ' that the selector matches' : '';
  return {
    type: 'add-node',
    aim: 'supply',
    text: `add a node with ${ask.count === 'all' ? `devices of class ${ask.className}` : askPhrase(ask)}${which}`,
    discreet: true,
  };
}

function talliesFor({ ask }: Lack, nodes: NodeSet): Tally[] {
  return [...nodes].flatMap((miss) => lackOn(miss)?.alternatives.filter((one) => one.ask.name === ask.name) ?? []);
}

/** The devices that are turned down, and the selector that turns down the most. */
function turnedDown(
  lack: Lack,
  nodes: NodeSet,
  counts: (offer: Offer, isOfClass: boolean) => boolean,
): [Offer[], string] {
  const refused = new Map(talliesFor(lack, nodes).flatMap((one) => [...one.refused]));
  const entries = [...refused].filter(([offer, { isOfClass }]) => counts(offer, isOfClass));
  const tally = new Map<string, number>();
  for (const [, { expression }] of entries) tally.set(expression, (tally.get(expression) ?? 0) + 1);
  return [entries.map(([offer]) => offer), [...tally].sort((a, b) => b[1] - a[1])[0]?.[0] ?? ''];
}

function haveSentence(expression: string, offers: readonly Offer[]): string | undefined {
  const values = valuesPhrase(expression, offers);
  return values && `${offers.length === 1 ? 'It has' : 'They have'} ${values}.`;
}

function unpublished(lack: Lack, nodes: NodeSet, context: DiagnosisContext): Account {
  const [driver, inventory] = [driverOf(lack, context), inventoryOf(context.model)];
  const [others, expression] = turnedDown(lack, nodes, (offer) => offer.driver === (driver ?? offer.driver));
  if (others.length > 0) {
    const text = `none is published. The class's selector, ${celPhrase(expression)}, turns down the ${counted(others.length, 'device')} of ${listed([...new Set(others.map((one) => one.driver))])}.`;
    const mend = `set the driver up to publish devices of class ${lack.ask.className}, or ask for a class that it does publish`;
    const remedy: Remedy = { type: 'mend-driver', aim: 'supply', text: mend, commands: () => [listSlices(driver)] };
    return { text: sentences(text, haveSentence(expression, others)), remedies: [remedy] };
  }
  const open = nodes.where(({ blockers }) => blockers.length === 1).nodes();
  const ailing = driver && ailingDriver(driver, open, context);
  if (ailing) return ailing;
  const updating = open
    .slice(0, NODES_JUDGED)
    .map((node) => inventory.on(node).updating)
    .find((pool) => pool?.startsWith(`${driver}/`));
  const isElsewhere = inventory.slices.some((slice) => slice.driver === driver && slice.devices.length > 0);
  const text = updating
    ? `none can be used: pool ${updating} lacks some of its ResourceSlices.`
    : isElsewhere
      ? 'none is published for a node that it may run on.'
      : `none is published: ${driver ? `no ResourceSlice lists a device of the driver ${driver}` : 'no ResourceSlice lists a device for its nodes'}.`;
  const check: Remedy = {
    type: 'mend-driver',
    aim: 'mend',
    text: `check that the DRA driver ${driver ?? `of class ${lack.ask.className}`} is installed, and runs on the nodes that have the hardware`,
    discreet: true,
    commands: () => [listSlices(driver)],
  };
  return { text, remedies: [check, addNodeFor(lack)] };
}

function unmatched(lack: Lack, nodes: NodeSet): Account {
  const [offers, expression] = turnedDown(lack, nodes, (_, isOfClass) => !isOfClass);
  const values = [...valuesIn(offers).values()].flatMap((some) => [...some]);
  const literals = [...expression.matchAll(/["']([^"']{1,64})["']/g)].map(([, text = '']) => text);
  const [slip] = literals
    .filter((text) => !values.includes(text))
    .flatMap((text) =>
      values.filter((value) => isNearMiss(text, value)).map((value) => `"${value}" in place of "${text}"`),
    );
  const text = `${offers.length === 1 ? 'the only one does not match' : `none of the ${offers.length} matches`} its selector ${celPhrase(expression)}.`;
  return {
    text: sentences(text, haveSentence(expression, offers)),
    remedies: slip
      ? [remake(lack.claim, 'correct-slip', `with ${slip}`)]
      : [addNodeFor(lack), remake(lack.claim, 'change-intent', 'with a selector that those devices match')],
  };
}

function few(lack: Lack, nodes: NodeSet): Account {
  const most = talliesFor(lack, nodes).reduce((best, { matching }) => Math.max(best, matching.length), 0);
  return {
    text: `no node that it may run on has more than ${most} that ${most === 1 ? 'matches' : 'match'}. A pod gets all of its devices on one node.`,
    remedies: [addNodeFor(lack), remake(lack.claim, 'change-intent', `with a count of at most ${most}`)],
  };
}

function findingOf(
  candidates: NodeSet,
  lack: Lack,
  { text, remedies, isMendable }: Account,
  ...more: (string | false)[]
): NodeFinding {
  const { claim, ask, stage, alternatives } = lack;
  const needs = `The pod's ${claimPhrase(claim)} needs ${askPhrase(ask)}`;
  const others =
    alternatives.length > 1 && `That is ${ask.name}, the nearest of its ${alternatives.length} alternatives.`;
  return {
    type: 'blocked',
    candidates,
    blocker: blockersOf(candidates.first, 'ResourceClaim')[0],
    isMendable,
    cause: () => 'ResourceClaim',
    essence: () => [claim.name, stage, isMendable],
    summary: () => sentences(`${needs}, and ${text}`, others, ...more),
    concealed: () => `${needs}, and no node that it may run on offers that.`,
    fixes(facts) {
      const outdated = outdatedClaim(claim, facts);
      const renewed = renewal(facts) ?? (outdated && fixOf(outdated));
      if (renewed) return [renewed];
      // A group that is at zero publishes nothing, and is no fault.
      return facts.scaleUp?.isSupplied && !isMendable ? [] : remedies.map((remedy) => fixOf(remedy));
    },
  };
}

/** Beside nodes whose devices are all taken, a machine of their type that publishes none is the thing to mend. */
function idleTwin(labelled: NodeSet, context: DiagnosisContext): NodeFinding | undefined {
  const bare = labelled.where((miss) => miss.blockers.length === 1 && lackOn(miss)?.stage === 'unpublished');
  if (bare.size === 0) return undefined;
  const types = new Set(
    labelled
      .where((miss) => lackOn(miss)?.stage === 'busy')
      .nodes()
      .map(instanceTypeOf),
  );
  const twins = bare.whereNode((node) => instanceTypeOf(node) !== undefined && types.has(instanceTypeOf(node)));
  const lack = lackOn(bare.first) as Lack;
  const driver = twins.size > 0 && driverOf(lack, context);
  const account = driver && ailingDriver(driver, twins.nodes(), context);
  return account
    ? findingOf(twins, lack, account, 'Other nodes of its type do publish some, and too few of those are free.')
    : undefined;
}

export function noSuchDevice({ nodes }: Fit, context: DiagnosisContext): NodeFinding | undefined {
  const labelled = nodes.where(matchesAffinity);
  if (labelled.size === 0) return undefined;
  if (!labelled.every(unequippedFor)) return idleTwin(labelled, context);
  const positionOn = (miss: Blocked): number => lackOn(miss)?.position ?? 0;
  const alike = labelled.split(positionOn).sort((a, b) => positionOn(b.first) - positionOn(a.first))[0] as NodeSet;
  const stage = STAGES.findLast((one) => alike.some((miss) => lackOn(miss)?.stage === one));
  const candidates = alike.where((miss) => lackOn(miss)?.stage === stage).nearestFirst();
  const lack = lackOn(candidates.first) as Lack;
  const equipped = nodes.where((miss) => !unequippedFor(miss));
  const account =
    stage === 'few'
      ? few(lack, alike)
      : stage === 'unmatched'
        ? unmatched(lack, alike)
        : unpublished(lack, alike, context);
  const ruledOut =
    equipped.size > 0 &&
    `The pod's node selector or affinity rules out ${namesOf(equipped)}, where there are such devices.`;
  const scope =
    alike.size < labelled.size &&
    `That leaves out ${counted(labelled.size - alike.size, 'node')} that cannot meet an earlier request.`;
  return findingOf(candidates, lack, account, scope, ruledOut);
}
