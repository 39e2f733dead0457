// The nodes that the autoscalers would add. The workloads share the room on them, and the groups' limits.

import type { Amounts } from '../../api/quantity.ts';
import { asItWillBe } from '../../groups/template.ts';
import { type Addition, excessesOf } from '../../groups/totals.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import { prepareFit } from '../../scheduler/fit.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { dependsOnOtherPods, type NodeTemplate, place, withNewNode } from '../../scheduler/placement.ts';
import { counted, listed } from '../../text/words.ts';
import type { Diagnosis } from '../diagnose.ts';
import type { Fix } from '../fixes/remedy.ts';
import { figurePhrase, raiseFixes } from '../scale-up/cluster-autoscaler/limits.ts';
import { byPreference } from '../scale-up/cluster-autoscaler/plan.ts';
import { inquiryInto } from '../scale-up/cluster-autoscaler/trials.ts';
import { growthFor, raiseLimits } from '../scale-up/karpenter/raise-limits.ts';
import { verdictsOf } from '../scale-up/karpenter/verdict.ts';
import type { ScaleUpReason } from '../scale-up/scale-up.ts';
import { amountsPhrase, numeral, sentences } from '../wording/phrases.ts';
import { summed, times } from '../workloads/quota-usage.ts';

export interface Growth {
  readonly newNodes: readonly { readonly group: string; readonly count: number }[];
  readonly isAtLimit: boolean;
  readonly text: string;
  readonly fixes: readonly Fix[];
}

/** With any other reason no node would come, whatever the limits. */
const MAY_GROW: readonly ScaleUpReason[] = [
  'Requested',
  'Expected',
  'Unanswered',
  'Catalogue',
  'TooYoung',
  'GroupLimit',
  'ClusterLimit',
];
/** Past this many pods, the room that is left on their new nodes is not offered to the next workload. */
const MAX_SHARED = 500;

function needPhrase(pods: number, places: number, nodes: string): string {
  if (places === pods)
    return `${pods === 1 ? 'The pod that does not fit needs' : `The ${numeral(pods)} pods that do not fit need`} ${nodes}`;
  return `Of the ${numeral(pods)} pods that do not fit, ${numeral(places)} would on ${nodes}`;
}

export class Growths {
  #model: ClusterModel;
  readonly #names: string[] = [];
  readonly #additions: Addition[] = [];
  /** By the name of the group. `nodes` is one more resource. */
  readonly #added = new Map<string, Amounts>();

  constructor(model: ClusterModel) {
    this.#model = model;
  }

  /** The answer comes once every workload has been added, since a limit must allow for them all. */
  add(pods: readonly UnscheduledPod[], diagnosis: Diagnosis): (() => Growth) | undefined {
    const { scaleUp } = diagnosis;
    if (!scaleUp?.hasAutoscaler || !MAY_GROW.includes(scaleUp.reason)) return undefined;
    return scaleUp.group?.pool ? this.#fromPool(pods, diagnosis) : this.#fromGroups(pods, diagnosis);
  }

  #count(group: string, more: Amounts): void {
    this.#added.set(group, summed([this.#addedTo(group), more]));
  }

  #addedTo(group: string): Amounts {
    return this.#added.get(group) ?? {};
  }

  #fromGroups(pods: readonly UnscheduledPod[], diagnosis: Diagnosis): (() => Growth) | undefined {
    const inquiry = inquiryInto(diagnosis);
    const well = inquiry.trials.filter(({ group, blockers }) => !group.fault && blockers?.every(dependsOnOtherPods));
    const usable = byPreference(well, inquiry).flatMap((trial) => {
      const { name, size } = trial.group;
      const template =
        trial.template && asItWillBe(trial.template, diagnosis.pod.footprint.requests, diagnosis.context.model);
      const sizeNow = (): number => size.target + (this.#addedTo(name).nodes ?? 0);
      return template && size.max !== undefined ? [{ trial, template, name, max: size.max, sizeNow }] : [];
    });
    const supplies = [
      ...usable.map(({ template, max, sizeNow }) => ({ template, most: Math.max(max - sizeNow(), 0) })),
      ...usable.map(({ template }) => ({ template, most: Number.POSITIVE_INFINITY })),
    ];
    const hopeful = diagnosis.fit.nodes.where(({ blockers }) => blockers.every(dependsOnOtherPods)).nodes();
    const nodeNames = [...hopeful.map(({ name }) => name), ...this.#names];
    const { placed, added, isExact } = place(pods, this.#model, { supplies, nodeNames });
    if (placed === 0) return undefined;
    const needs = usable
      .map((one, index) => ({ ...one, count: (added[index] ?? 0) + (added[usable.length + index] ?? 0) }))
      .filter(({ count }) => count > 0);
    for (const { name, template, count } of needs) {
      this.#count(name, { nodes: count });
      this.#additions.push([template.node, count]);
    }
    if (pods.length <= MAX_SHARED)
      this.#occupy(
        pods,
        needs.flatMap(({ template, count }) => Array(count).fill(template)),
      );

    return () => {
      const total = needs.reduce((sum, { count }) => sum + count, 0);
      const over = needs.filter(({ sizeNow, max }) => sizeNow() > max);
      const excesses = excessesOf(inquiry.totals, this.#additions);
      const each = needs.map(({ name, count }) => `${counted(count, 'more node')} of group ${name}`);
      const nodes =
        total > 0
          ? `${isExact ? '' : 'about '}${listed(each, 6)}`
          : 'only the nodes that are added for the other workloads';
      const sizes = needs.map(({ name, max, count, sizeNow, trial }) => {
        const others = sizeNow() - count > trial.group.size.target ? ', with those for the other workloads' : '';
        const verdict = sizeNow() > max ? 'which is over' : 'within';
        return `That takes ${name} from ${numeral(trial.group.size.target)} to ${counted(sizeNow(), 'node')}${others}, ${verdict} its maximum of ${numeral(max)}.`;
      });
      const beyond = excesses.map(
        ({ limit }) => `The cluster would be over the autoscaler's limit of ${figurePhrase(limit, limit.max)}.`,
      );
      const raises = over.map(({ trial, sizeNow }) => ({ trial, size: sizeNow() }));
      const plan = { places: placed, of: pods.length, isExact, newNodes: total, raises, excesses };
      return {
        newNodes: needs.map(({ name, count }) => ({ group: name, count })),
        isAtLimit: over.length + excesses.length > 0,
        text: sentences(`${needPhrase(pods.length, placed, nodes)}.`, ...sizes, ...beyond),
        fixes: raiseFixes(inquiry, plan),
      };
    };
  }

  #occupy(pods: readonly UnscheduledPod[], templates: readonly NodeTemplate[]): void {
    for (const template of templates) {
      const name = `(added node ${this.#names.length + 1})`;
      this.#names.push(name);
      this.#model = withNewNode(this.#model, template, name);
    }
    for (const pod of pods) {
      const model = this.#model;
      const prepared = prepareFit(pod, this.#model);
      const name = this.#names.find((one) => {
        const info = model.nodeInfo(one);
        return info && prepared.blockersOn(info).length === 0;
      });
      if (name) this.#model = model.withPod(pod, name);
    }
  }

  /** Karpenter picks its machines from a catalogue that cannot be seen, so the count is an estimate. */
  #fromPool(pods: readonly UnscheduledPod[], diagnosis: Diagnosis): (() => Growth) | undefined {
    const verdict = verdictsOf(diagnosis).find(({ group }) => group.name === diagnosis.scaleUp?.group?.name);
    const growth = verdict && growthFor(diagnosis, verdict);
    if (!growth) return undefined;
    const { group, headroom, roomy } = verdict;
    const { reach, added, machine } = growth;
    this.#count(group.name, added);
    return () => {
      const all = this.#addedTo(group.name);
      const over = Object.keys(headroom).filter(
        (resource) => (all[resource] ?? 0) > Math.max(headroom[resource] ?? 0, 0),
      );
      const size = amountsPhrase({ cpu: machine.capacity.cpu ?? 0, memory: machine.capacity.memory ?? 0 });
      const nodes = `about ${counted(added.nodes ?? 0, 'more node')} of NodePool ${group.name}, each with ${size}`;
      const used = summed([group.used, all, times(added, -1)]);
      return {
        newNodes: [{ group: group.name, count: added.nodes ?? 0 }],
        isAtLimit: over.length > 0,
        text: sentences(
          `${needPhrase(pods.length, reach.places, nodes)}.`,
          over.length > 0 ? `That is over the pool's limit on ${listed(over)}.` : "The pool's limits allow that.",
          roomy.length > 0
            ? 'Karpenter may choose other sizes.'
            : "No such node has been seen, so Karpenter's catalogue decides.",
        ),
        fixes: over.length > 0 ? raiseLimits(diagnosis, { ...verdict, group: { ...group, used } }) : [],
      };
    };
  }
}
