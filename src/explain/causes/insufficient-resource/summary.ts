import { podRequests } from '../../../api/requests.ts';
import type { Node } from '../../../resources/node.ts';
import { listed } from '../../../text/words.ts';
import { formatAmount } from '../../amounts.ts';
import type { Facts } from '../../context.ts';
import { millicoresMeant } from '../../fixes/units.ts';
import { obstaclesOn } from '../../misses.ts';
import type { NodeSet } from '../../node-set.ts';
import { daemonSharePhrase, daemonsHolding, roomBesideDaemons } from '../../useless-nodes/daemon-share.ts';
import { DEVICE_KINDS } from '../../useless-nodes/device-kinds.ts';
import { amountPhrase, amountsPhrase, numeral, partPhrase, scopeOf, sentences } from '../../wording/phrases.ts';
import type { Wording } from '../cause.ts';
import { amountIn, decidingParts, type RequestPart, requestParts, totalOf } from './request-source.ts';
import { isTooBig, roomPhrase, type Shortage, shortageOf } from './shortage.ts';

function unitHint({ resource, requested }: Shortage): string | undefined {
  const meant = resource === 'cpu' && millicoresMeant(requested);
  return meant ? `That is ${requested / 1000} whole cores: was ${meant}m meant?` : undefined;
}

/** The device is spelt rightly, and the answer about a group already says why no node has it. */
function isUpToScaleUp({ scaleUp }: Facts, resource: string): boolean {
  if (!scaleUp?.group) return false;
  return scaleUp.isSupplied || DEVICE_KINDS.some((kind) => kind.resource === resource);
}

function tooBig(facts: Facts, pool: NodeSet, blocker: Shortage): string {
  const { resource, requested } = blocker;
  const scope = scopeOf(pool, facts);
  const sizeOf = ({ allocatable }: Node): number => allocatable[resource] ?? 0;
  const largest = pool.rankedBy((node) => -sizeOf(node)).first.node;
  const request = `The pod requests ${amountPhrase(resource, requested)}`;
  const size = formatAmount(resource, sizeOf(largest), Math.floor);
  if (sizeOf(largest) === 0) {
    const nobody = pool.size === 1 ? `${scope.some(1)} offers none` : `none of ${scope.whole} offers any`;
    const hint =
      resource.includes('/') &&
      !isUpToScaleUp(facts, resource) &&
      !facts.context.model.nodes.some(({ node }) => sizeOf(node) > 0) &&
      'Check the spelling, and that the device plugin which provides it is running.';
    return sentences(`${request}, and ${nobody}.`, hint);
  }
  return pool.size === 1
    ? `${request}, but ${scope.some(1)} can allocate only ${size}, even when empty.`
    : `${request}, too much for any of ${scope.whole} even when empty: the largest, ${largest.name}, can allocate ${size}.`;
}

function mixedLacks(facts: Facts, pool: NodeSet): string {
  const requests = podRequests(facts.pod.unscheduled.spec);
  const counts = Object.keys(requests).flatMap((resource) => {
    const count = pool.where((miss) => shortageOf(miss, resource)).size;
    return count > 0 ? [`${numeral(count)} ${count === 1 ? 'has' : 'have'} too little free ${resource}`] : [];
  });
  return `The pod requests ${amountsPhrase(requests)}, and none of ${scopeOf(pool, facts).whole} can take it: ${listed(counts)}.`;
}

/** Why a container asks for what its template does not say. */
function originPhrase({ pod, lineage: { madeFrom }, context }: Facts, part: RequestPart, resource: string): string {
  const written = madeFrom?.containers.concat(madeFrom.initContainers ?? []).find(({ name }) => name === part.name);
  if (madeFrom && !written) return ', added when the pod was admitted';
  if (amountIn(written?.resources?.requests, resource) !== undefined) return '';
  if (amountIn(written?.resources?.limits, resource) === part.amount) return ', copied from its limit';
  const range = [...context.background.list('LimitRange', pod.namespace)].find(({ limits }) =>
    limits.some((one) => one.type === 'Container' && amountIn(one.defaultRequest, resource) === part.amount),
  );
  return range ? `, the default of LimitRange ${range.name}` : '';
}

/** Undefined when the request is simply what the pod's one container says. */
export function describeRequestSource(facts: Facts, resource: string): string | undefined {
  const parts = requestParts(facts.pod.unscheduled.spec, resource);
  const amount = (figure: number): string => formatAmount(resource, figure);
  const overhead = parts.overhead > 0 ? [`the RuntimeClass's overhead (${amount(parts.overhead)})`] : [];
  if (parts.podLevel !== undefined)
    return `The request is set by ${listed([`the pod-level resources (${amount(parts.podLevel)})`, ...overhead])}.`;
  const deciding = decidingParts(parts);
  const origins = deciding.map((part) => originPhrase(facts, part, resource));
  const isInit = deciding[0]?.role === 'init container';
  if (deciding.length + overhead.length <= 1 && !isInit && !origins[0]) return undefined;
  const shares = deciding.map((part, index) => `${partPhrase(part)} (${amount(part.amount)}${origins[index]})`);
  const running = totalOf(parts.running);
  return sentences(
    `The request is set by ${listed([...shares, ...overhead], 4)}${isInit ? ';' : '.'}`,
    isInit && `the containers that keep running ask for ${running > 0 ? `only ${amount(running)}` : 'none'}.`,
  );
}

/** Where no node could hold the pod even if every other pod left. */
function daemonsNote({ context: { view } }: Facts, pool: NodeSet, { resource, requested }: Shortage): string | false {
  const { node } = pool.first;
  return (
    !pool.someNode((one) => roomBesideDaemons(one, resource, view) >= requested) &&
    daemonsHolding(node, resource, view).length > 0 &&
    `No other pod's leaving would help: on ${node.name}, ${daemonSharePhrase(node, resource, view)}.`
  );
}

export function summarizeShortage(wording: Wording, pool: NodeSet, shortage: Shortage): string {
  const { resource, requested } = shortage;
  const source = describeRequestSource(wording, resource);
  if (isTooBig(pool, shortage)) return sentences(tooBig(wording, pool, shortage), unitHint(shortage), source);

  const scope = scopeOf(pool, wording);
  const request = `The pod requests ${amountPhrase(resource, requested)}`;
  const rest = obstaclesOn(pool.first).filter(
    (one) => one.code !== 'InsufficientResource' || one.resource !== resource,
  );
  const also = rest.length > 0 && `That node also ${wording.describe(rest)}.`;
  const daemons = daemonsNote(wording, pool, shortage);
  if (pool.size === 1)
    return sentences(
      `${request}, but ${scope.some(1)} has ${roomPhrase(shortage, wording, false)}.`,
      daemons,
      source,
      also,
    );
  const allLack = pool.every((miss) => shortageOf(miss, resource));
  return sentences(
    allLack ? `${request}, and none of ${scope.whole} has that much free.` : mixedLacks(wording, pool),
    `The nearest, ${pool.first.node.name}, has ${roomPhrase(shortage, wording, !allLack)}.`,
    also,
    daemons,
    source,
  );
}
