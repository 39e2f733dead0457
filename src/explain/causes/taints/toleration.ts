// Whether a pod may be told to tolerate a taint, and what else to do if not.

import { groupBy } from '../../../api/group-by.ts';
import { HOSTNAME } from '../../../api/places.ts';
import type { Node, Taint } from '../../../resources/node.ts';
import { cycleStateOf } from '../../../scheduler/cycle-state.ts';
import { deviceDemandOf } from '../../../scheduler/devices/demand.ts';
import type { Facts } from '../../context.ts';
import { appendAt } from '../../fixes/json-patch.ts';
import {
  asksForSpot,
  choicesOn,
  isOfOtherPool,
  isPlaceKey,
  isPoolKey,
  isSpot,
  poolLabelsOf,
  saysSpot,
  selectsPool,
} from '../../fixes/pools.ts';
import { declaredTaints } from '../../fixes/prospects.ts';
import type { Aim, Options, Remedy } from '../../fixes/remedy.ts';
import { mistypedToleration } from '../../fixes/slips.ts';
import { lastPartOf } from '../../fixes/spelling.ts';
import { isMovable } from '../../replicas.ts';
import { meets, pinnedNode, type Requirement } from '../../requirements.ts';
import { ADD_ONS_ONLY, DEVICE, roleOf } from '../../taint-roles.ts';
import { taintPhrase } from '../../wording/phrases.ts';
import { healTaint } from './heal.ts';

const DEVICE_WORD =
  /^(nvidia|amd|(gpu|tpu|neuron|accelerator|gaudi|fpga)s?|nodes?|only|workloads?|instances?|type|enabled|has|[a-z]\d+[a-z]?)$/i;
const ARCHITECTURE = /(^|[^a-z])(arm64|arm|aarch64|graviton|s390x|ppc64le)([^a-z]|$)/i;
const BELONGS = 'it belongs on those nodes';
const WORKLOAD_KINDS = ['DaemonSet', 'Deployment', 'StatefulSet', 'Job', 'CronJob'] as const;

/** A toleration names one effect, and the key may be there with two. */
function tolerate(node: Node, { key }: Taint, aim: Aim, ...provisos: string[]): Remedy[] {
  return node.taints
    .filter((taint) => taint.key === key && taint.effect !== 'PreferNoSchedule')
    .map((taint): Remedy => {
      const toleration = { key, ...(taint.value ? { value: taint.value } : { operator: 'Exists' }) };
      return {
        type: 'tolerate',
        aim,
        subject: taint,
        text: `tolerate the taint ${taintPhrase(taint)}`,
        provisos,
        patchSpec: (spec) => [appendAt(spec, ['tolerations'], { ...toleration, effect: taint.effect })],
      };
    });
}

function hasTaint({ taints }: Pick<Node, 'taints'>, { key, value }: Taint): boolean {
  return taints.some((other) => other.key === key && other.value === value);
}

/** The workloads whose templates name the taint. A toleration of everything says nothing of what one taint is for. */
function toleratorsOf({ key, value }: Taint, { context: { model } }: Facts): { kind: string; namespace: string }[] {
  const byKey = model.derive('tolerations of workloads', () => {
    const tolerations = WORKLOAD_KINDS.flatMap((kind) =>
      [...model.view.list(kind)].flatMap(({ namespace, template }) =>
        (template?.tolerations ?? []).map((toleration) => ({ kind, namespace, toleration })),
      ),
    );
    return groupBy(tolerations, ({ toleration }) => toleration.key);
  });
  return (byKey.get(key) ?? []).filter(
    ({ toleration }) => toleration.operator === 'Exists' || (toleration.value ?? '') === value,
  );
}

/** It names a kind of device and says no more, unlike gpu-driver-installing. */
function namesDevice({ key, value }: Taint): boolean {
  return [lastPartOf(key), value].some(
    (name) => DEVICE.test(name) && name.split(/[-_.]/).every((word) => DEVICE_WORD.test(word)),
  );
}

/** Its own words, a label of the node that repeats them, or a group's template show that it keeps a pool for someone. */
function namesPool(taint: Taint, node: Node, facts: Facts): boolean {
  const { key, value } = taint;
  const isRepeated = poolLabelsOf(node).some(([, name]) => name !== '' && [value, lastPartOf(key)].includes(name));
  if (isPoolKey(key) || namesDevice(taint) || isRepeated || node.labels[key] === value) return true;
  // A template may hold a start-up taint too, which only daemons tolerate.
  const tolerators = toleratorsOf(taint, facts);
  const isForDaemons = tolerators.length > 0 && tolerators.every(({ kind }) => kind === 'DaemonSet');
  return !isForDaemons && hasTaint({ taints: declaredTaints(facts) }, taint);
}

function asksForDevice(taint: Taint, node: Node, { pod, context: { model } }: Facts): boolean {
  const picks = deviceDemandOf(cycleStateOf(pod, pod.unscheduled.spec, model))?.on(node).picks ?? [];
  if (namesDevice(taint) && picks.some(({ offer }) => offer.reach === node.name && DEVICE.test(offer.driver)))
    return true;
  return Object.entries(pod.footprint.requests).some(
    ([resource, amount]) =>
      amount > 0 &&
      (node.allocatable[resource] ?? 0) > 0 &&
      (resource === taint.key || (DEVICE.test(resource) && namesDevice(taint))),
  );
}

/** Whether the choice is of the very nodes that the taint keeps. */
function choosesTainted(choice: Requirement, taint: Taint, node: Node, facts: Facts): boolean {
  const { key, values } = choice;
  if (key === taint.key) return true;
  if (isPlaceKey(key) || (isPoolKey(key) && !selectsPool(choice))) return false;
  if (values.some((value) => value !== 'true' && value !== '' && [taint.value, lastPartOf(taint.key)].includes(value)))
    return true;
  // A team's label on another team's pool does not make that pool its own, so all that it selects must be tainted so.
  const isOnAll = facts.context.model.nodes.every((info) => !meets(info.node, choice) || hasTaint(info.node, taint));
  return isOnAll && namesPool(taint, node, facts) && (selectsPool(choice) || DEVICE.test(key));
}

/** Some other node of its pool lacks the taint, so it is about this node and not about the pool. */
function isSingledOut(node: Node, taint: Taint, { context }: Facts): boolean {
  const pools = poolLabelsOf(node);
  const isSibling = ({ labels }: Node): boolean => pools.every(([key, value]) => labels[key] === value);
  return pools.length > 0 && context.model.nodes.some((info) => isSibling(info.node) && !hasTaint(info.node, taint));
}

/** For a taint that neither Kubernetes nor a platform gives a meaning. */
function optionsForCustom(taint: Taint, node: Node, facts: Facts): Options {
  const { pod, context } = facts;
  const choices = choicesOn(node, facts);
  const isOffLimits = isSpot(node) && !asksForSpot(choices);
  if (mistypedToleration(taint, facts) && (!isOffLimits || saysSpot(taint.key, taint.value)))
    return [tolerate(node, taint, 'correct-slip', 'its toleration that nearly matches was meant for that taint')];
  const isChosen =
    asksForDevice(taint, node, facts) ||
    choices.some((choice) => choosesTainted(choice, taint, node, facts)) ||
    (asksForSpot(choices) && saysSpot(taint.key, taint.value));
  if (isChosen) return [!isOffLimits && tolerate(node, taint, 'correct-slip')];

  const tolerators = toleratorsOf(taint, facts);
  const users = tolerators.filter(({ kind }) => kind !== 'DaemonSet');
  const isOwnPool = choices.some(selectsPool);
  const asNeighboursDo = tolerate(node, taint, isOwnPool ? 'correct-slip' : 'change-intent', BELONGS);
  // A DaemonSet serves every pool, and a pod that names its node has no other, so for neither is it a move.
  const isPinned = pinnedNode(pod.unscheduled.spec) === node.name || choices.some(({ key }) => key === HOSTNAME);
  if ((isPinned || pod.owner?.kind === 'DaemonSet') && namesPool(taint, node, facts)) return [asNeighboursDo];
  if (isOffLimits) return [];
  if (users.length > 0 && !namesPool(taint, node, facts) && users.some(({ namespace }) => namespace === pod.namespace))
    return [asNeighboursDo];
  if (users.length > 0 || namesPool(taint, node, facts)) return [];

  const findOut = healTaint(node, taint, 'and take it off if it has served its purpose');
  // What only daemons tolerate is there to keep all else off.
  if (tolerators.length > 0 || isSingledOut(node, taint, facts)) return [findOut];
  const hasTenants = context.view
    .podsOn(node.name)
    .some((other) => other.namespace !== pod.namespace && isMovable(other));
  if (isOfOtherPool(node, facts)) return [];
  const unsure = 'the taint does not mean "stay off"';
  return [findOut, !hasTenants && tolerate(node, taint, 'change-intent', BELONGS, unsure)];
}

function isAddOn({ pod }: Facts): boolean {
  return pod.namespace === 'kube-system' || /^system-\w+-critical$/.test(pod.unscheduled.spec.priorityClassName ?? '');
}

/** For a taint that stays: one whose role is neither `condition` nor `scale-down`. */
export function optionsToTolerate(taint: Taint, node: Node, facts: Facts): Options {
  const role = roleOf(taint.key);
  if (role === 'control-plane') return [taint.key === ADD_ONS_ONLY && isAddOn(facts) && tolerate(node, taint, 'mend')];
  const choices = choicesOn(node, facts);
  // On another platform a toleration gets the pod a node on which it cannot run, unless the pod asks for that platform.
  if (role === 'platform' || node.labels['kubernetes.io/os'] === 'windows') {
    const asksForIt = ({ operator, values }: Requirement): boolean =>
      operator === 'In' && values.every((value) => ['windows', 'virtual-kubelet'].includes(value));
    return [choices.some(asksForIt) && tolerate(node, taint, 'correct-slip', BELONGS)];
  }
  const name = lastPartOf(taint.key);
  const architecture = ARCHITECTURE.exec(`${name}=${taint.value}`)?.[2];
  const isArchKey = /^(cpu-?)?arch(itecture)?$/.test(name);
  if (!architecture && !isArchKey) return optionsForCustom(taint, node, facts);
  const image = `its images are built for ${node.labels['kubernetes.io/arch'] ?? architecture ?? taint.value}`;
  // dedicated=arm-payments keeps a pool, and is not only about the image.
  if (!isArchKey && isPoolKey(taint.key) && taint.value !== architecture) {
    const withImage = (remedy: Remedy): Remedy => ({ ...remedy, provisos: [...(remedy.provisos ?? []), image] });
    return optionsForCustom(taint, node, facts).map((option) => option && [option].flat().map(withImage));
  }
  const isChosen =
    mistypedToleration(taint, facts) ||
    choices.some((choice) => lastPartOf(choice.key) === 'arch' || selectsPool(choice));
  const isOffLimits = isSpot(node) && !asksForSpot(choices);
  return [!isOffLimits && tolerate(node, taint, isChosen ? 'correct-slip' : 'change-intent', image)];
}
