import type { Node } from '../../resources/node.ts';
import { counted } from '../../text/words.ts';
import type { Facts } from '../context.ts';
import type { Remedy } from '../fixes/remedy.ts';
import { givesWayTo } from '../replicas.ts';
import { describeLimitSource, limitSourceOf } from '../useless-nodes/pod-limit.ts';
import { nodePhrase, sentences } from '../wording/phrases.ts';
import type { NodeCause } from './cause.ts';

function withSlots(count: number): Pick<Remedy, 'aim' | 'namesNode' | 'changeNode'> {
  const changeNode = (node: Node): Node => ({
    ...node,
    allocatable: { ...node.allocatable, pods: (node.allocatable.pods ?? 0) + count },
  });
  return { aim: 'supply', namesNode: true, changeNode };
}

function moreSlots(node: Node, count: number, { context }: Facts): Remedy | false {
  const source = limitSourceOf(node, context.view);
  const where = nodePhrase(node.name);
  if (source === 'interfaces') {
    const text = `replace ${where} with one of a larger instance type, or turn on prefix delegation in the VPC CNI and then replace it`;
    return { type: 'more-addresses', text, isUncertain: true, ...withSlots(count) };
  }
  const text = `on ${where}, raise the kubelet's maxPods by ${count}`;
  return (
    !source && { type: 'free-slots', text, provisos: ['the node has pod addresses to spare'], ...withSlots(count) }
  );
}

function moveLesserPods({ name }: Node, count: number, { pod, context }: Facts): Remedy | false {
  const leavers = context.view
    .podsOn(name)
    .filter((other) => givesWayTo(pod, other))
    .slice(0, count);
  const text = `move ${counted(count, 'pod')} of a lower priority off ${nodePhrase(name)}`;
  return leavers.length === count && { type: 'make-room', aim: 'change-intent', text, namesNode: true, leavers };
}

export const tooManyPods: NodeCause<'TooManyPods'> = {
  detail: () => '',
  label: () => 'no free pod slot',
  describe: ({ allocatable }) => `is at its limit of ${counted(allocatable, 'pod')}`,
  summary({ allocatable }, { those, name, context: { view } }) {
    const node = view.get('Node', name);
    const source = node && limitSourceOf(node, view);
    return sentences(
      `The limit on the number of pods is reached on ${those}: ${name} may hold ${counted(allocatable, 'pod')}, whatever their size.`,
      source && describeLimitSource(source, node),
    );
  },
  concealed: () => 'the limit on the number of pods is reached',
  shortfall: () => 0.5,
  options({ used, allocatable }, node, facts) {
    const count = used + 1 - allocatable;
    return [moreSlots(node, count, facts), moveLesserPods(node, count, facts)];
  },
  wantsNewNode: () => true,
};
