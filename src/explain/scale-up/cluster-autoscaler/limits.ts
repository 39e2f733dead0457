// A group, or the whole cluster, may grow no further.

import { HARD_TAINT } from '../../../api/well-known.ts';
import { CLUSTER_AUTOSCALER_NAME, type ClusterLimit } from '../../../autoscaler/settings.ts';
import type { Excess } from '../../../groups/totals.ts';
import { findTaint } from '../../../resources/node.ts';
import { counted, listed } from '../../../text/words.ts';
import type { Fix, Remedy } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { poolPhrase } from '../../useless-nodes/node-traits.ts';
import { isStartupTaint } from '../../useless-nodes/startup-keys.ts';
import { numeral, sentences } from '../../wording/phrases.ts';
import { changeSetting } from '../commands.ts';
import { needPhrase } from '../phrases.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { planOf, startingNodes } from './plan.ts';
import { raiseRegional, regionalPoolOf } from './regional-pools.ts';
import { canGrow, type Inquiry, isAtMaximum, type Trial } from './trials.ts';
import { raiseUnseenLimit } from './unseen-limit.ts';
import { refusedFor } from './word.ts';

const CLUSTER_AUTOSCALER = {
  kind: 'ClusterAutoscaler',
  resource: 'clusterautoscalers.autoscaling.openshift.io',
  namespace: '',
  name: CLUSTER_AUTOSCALER_NAME,
};

export function figurePhrase({ of, gpuType }: ClusterLimit, figure: number): string {
  if (of === 'memory') return `${numeral(Math.ceil(figure))} GiB of memory`;
  return counted(figure, { nodes: 'node', cpu: 'core', gpu: `${gpuType} GPU` }[of]);
}

function raiseLimit({ limit, needed }: Excess): Remedy {
  const { setting, max } = limit;
  const isFlag = typeof setting === 'string';
  const where = isFlag ? `its flag ${setting}` : `${setting.slice(1).join('.')} of the ClusterAutoscaler`;
  return {
    type: 'raise-cluster-limit',
    aim: 'supply',
    subject: setting,
    text: `raise the autoscaler's limit to ${figurePhrase(limit, needed)} (${where})`,
    commands: () => (isFlag ? [] : [changeSetting({ object: CLUSTER_AUTOSCALER, path: setting, value: max }, needed)]),
  };
}

function raiseMaximum({ group: { name, nodes, size, scalable } }: Trial, to: number | undefined): Remedy {
  // On GKE and AKS it is set on the pool, of which the group's name shows little.
  const pool = /-(grp|vmss)$/.test(name) && nodes[0] && poolPhrase(nodes[0]);
  const setting = scalable?.topology ? undefined : scalable?.range?.maxSetting;
  const where = scalable?.topology
    ? `, in its annotations under ${scalable.topology}, which would undo an edit of the ${scalable.object.kind}`
    : '';
  return {
    type: 'raise-maximum',
    aim: 'supply',
    subject: name,
    text: `raise the maximum of ${name}${pool ? ` (${pool})` : ''} ${to === undefined ? `above ${size.max}` : `to ${to}`}${where}`,
    commands: () => (setting && to !== undefined ? [changeSetting(setting, to)] : []),
  };
}

/** None where no limit stands in the way of the waiting pods. */
export function raiseFixes(inquiry: Inquiry, plan = planOf(inquiry)): Fix[] {
  const { places, of, isExact, newNodes } = plan;
  const raises = plan.raises.map(({ trial, size }) => {
    const pool = regionalPoolOf(trial, inquiry);
    return pool ? raiseRegional(pool, plan, inquiry) : raiseMaximum(trial, size);
  });
  const remedies = [
    ...new Map(raises.map((remedy) => [remedy.subject, remedy])).values(),
    ...plan.excesses.map(raiseLimit),
  ];
  const last = remedies.pop();
  if (!last) return [];
  const outcome =
    places === of
      ? needPhrase(of, newNodes, isExact)
      : `With ${counted(newNodes, 'more node')}, ${numeral(places)} of the ${numeral(of)} waiting pods fit`;
  return [
    {
      ...fixOf(...remedies, { ...last, text: `${last.text}. ${outcome}`, tellsReach: true }),
      reach: { places, of, isExact },
    },
  ];
}

function maximumPhrase(trials: readonly Trial[], inquiry: Inquiry): string {
  const [first, second] = trials.map(({ group }) => group);
  const pool = trials[0] && regionalPoolOf(trials[0], inquiry);
  if (second && pool && trials.every((one) => pool.zones.includes(one) && one.group.size.max === second.size.max))
    return `Node pool ${pool.name} is at its maximum of ${counted(second.size.max ?? 0, 'node')} in each of ${trials.length} zones`;
  if (first && !second) return `Group ${first.name} is at its maximum of ${counted(first.size.max ?? 0, 'node')}`;
  return `Groups ${listed(trials.map(({ group }) => `${group.name} (${group.size.max})`))} are at their maximum`;
}

/** Its newest node has never got past a start-up taint, so the next is not likely to. */
function startsInVain({ group }: Trial, inquiry: Inquiry): boolean {
  const { onNodes, context } = inquiry;
  const key = onNodes?.isMendable && onNodes.blocker?.code === 'UntoleratedTaint' && onNodes.blocker.taint.key;
  if (!key || !isStartupTaint(key, context) || startingNodes(group, inquiry).length > 0) return false;
  const newestAt = Math.max(...group.nodes.map(({ createdAt = 0 }) => createdAt));
  return group.nodes.some((node) => node.createdAt === newestAt && findTaint(node, key));
}

export function groupLimit(inquiry: Inquiry): ScaleUp | undefined {
  const full = inquiry.own.filter((trial) => isAtMaximum(trial) && !trial.group.fault);
  if (full.length === 0) return undefined;
  const plan = planOf(inquiry);
  const lead = full.find((one) => plan.raises.some(({ trial }) => trial === one)) ?? (full[0] as Trial);
  const hope = !inquiry.word.refusal && inquiry.unseen.find(canGrow);
  const unless = hope ? `, unless group ${hope.group.name}, whose nodes cannot be seen, suits the pod` : '';
  const tainted = lead.group.nodes.find((node) => findTaint(node, HARD_TAINT));
  const isInVain = startsInVain(lead, inquiry);
  const isCounted = tainted && lead.group.size.target >= lead.group.size.current;
  const text = sentences(
    `${maximumPhrase([...new Set([lead, ...full])], inquiry)}, so the autoscaler adds no node${unless}.`,
    isCounted && `The tainted ${tainted.name} still counts towards that.`,
    isInVain && 'Another node would probably be stuck as its newest is.',
  );
  const fixes = (): Fix[] => (lead.template ? raiseFixes(inquiry) : [fixOf(raiseMaximum(lead, undefined))]);
  return scaleUp('GroupLimit', text, { group: lead.group, ...(!isInVain && { fixes }) });
}

/** The autoscaler passes over a full group without trying the pod, so its word does not show that the pod would fit. */
export function unseenGroupLimit(inquiry: Inquiry): ScaleUp | undefined {
  const { unseen, trials, word, finding } = inquiry;
  const full = unseen.filter(isAtMaximum);
  const [lead] = full;
  const said = refusedFor(word, 'MaxNodeGroupSize', 'MaxLimit');
  if (lead && (word.refusal ? said : full.length === unseen.length)) {
    const doubt = `What ${full.length > 1 ? 'their' : 'its'} new nodes would offer cannot be seen, and no other group takes the pod.`;
    const fixes = (): Fix[] => [
      fixOf({ ...raiseMaximum(lead, undefined), provisos: ['it is the group that the pod is meant for'] }),
    ];
    const rest = { group: lead.group, fixes, isSupplied: lead.isNamed || lead.group.size.current > 0 };
    return scaleUp('GroupLimit', `${maximumPhrase(full, inquiry)}. ${doubt}`, rest);
  }
  if (!said || trials.length > 0) return undefined;
  const text = `The autoscaler adds no node: it says that ${said.count === 1 ? 'a node group is at its' : 'some node groups are at their'} maximum. Without its status, which ones cannot be told.`;
  const remedy: Remedy = {
    type: 'raise-maximum',
    aim: 'supply',
    text: "raise the maximum of the pod's node group",
    discreet: true,
  };
  return scaleUp('GroupLimit', text, { fixes: () => [fixOf(remedy)], isSupplied: finding.type !== 'no-match' });
}

export function clusterLimit(inquiry: Inquiry): ScaleUp | undefined {
  const { own, unseen, word, totals } = inquiry;
  const open = (trials: readonly Trial[]): Trial[] => trials.filter((one) => !one.group.fault && !isAtMaximum(one));
  const [lead] = open(own);
  const excess = lead && open(own).every(({ excesses }) => excesses.length > 0) ? lead.excesses[0] : undefined;
  if (lead && excess) {
    const { limit } = excess;
    const text = `Another node of group ${lead.group.name} would exceed the autoscaler's limit of ${figurePhrase(limit, limit.max)} for the whole cluster, which has ${figurePhrase(limit, totals.get(limit) ?? 0)}.`;
    return scaleUp('ClusterLimit', text, { group: lead.group, fixes: () => raiseFixes(inquiry) });
  }
  // Where its flags cannot be seen, only its own word shows the limit.
  const said = refusedFor(word, 'MaxNodesTotal', 'MaxClusterResource');
  if (!said || (!lead && (own.length > 0 || (open(unseen).length === 0 && inquiry.trials.length > 0))))
    return undefined;
  const text = `The cluster is at a limit, so the autoscaler adds no node. It says: "${said.clause}".`;
  return scaleUp('ClusterLimit', text, { group: lead?.group, fixes: () => [fixOf(raiseUnseenLimit(said, inquiry))] });
}
