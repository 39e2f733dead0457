import { isDeepStrictEqual } from 'node:util';
import type { V1PodSpec } from '@kubernetes/client-node';
import { immutableJSONPatch } from 'immutable-json-patch';
import type { Node } from '../../resources/node.ts';
import type { Pod, UnscheduledPod } from '../../resources/pod.ts';
import { fitsOn } from '../../scheduler/fit.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import type { Facts } from '../context.ts';
import type { Injector } from '../injection.ts';
import type { Lineage } from '../lineage.ts';
import type { Patch } from './json-patch.ts';

/** In the order in which fixes are offered. A selector, a toleration, a request and a gate are their owner's intent. */
const AIMS = ['mend', 'supply', 'correct-slip', 'change-intent'] as const;
export type Aim = (typeof AIMS)[number];

/** One step of a fix. It is a patch of the pod's spec, a patch of the node, or else advice. */
export interface Remedy {
  readonly type: string;
  readonly aim: Aim;
  /** What tells it from others of its type in one fix. */
  readonly subject?: unknown;
  /** An imperative clause. Workloads that are stuck alike share a remedy, so only the function may name one. */
  readonly text: string | ((lineage: Lineage) => string);
  /** What only the pod's or the node's owner can judge. Each completes "check first that". */
  readonly provisos?: readonly string[];
  readonly namesNode?: boolean;
  /** Its text says how many pods it places. */
  readonly tellsReach?: boolean;
  /** Its text holds no label and no taint, so it may be shown with revealNodeDetails off. */
  readonly discreet?: boolean;
  /** It comes or goes while the cause stays the same, and misleads if it is out of date. */
  readonly perishable?: boolean;
  /** The pod's owner can do it, though it is no edit of the pod's spec. */
  readonly isOwners?: boolean;
  /** It lets pods in one after another, so no trial can count them. */
  readonly isGradual?: boolean;
  /** The trial can only assume that it works, as for a restart or an installation, so no outcome is promised. */
  readonly isUncertain?: boolean;
  /** It finds its place by content, so it serves a pod and its workload's template. Empty if there is no such place. */
  patchSpec?(spec: V1PodSpec): Patch;
  /** The pod can be patched as it stands, and need not be made again. */
  readonly inPlace?: boolean;
  /** What added the part of the spec that is patched, if not the pod's author. */
  readonly injector?: Injector;
  patchNode?(): Patch;
  /** For the trial: the node as it would be afterwards, and the pods that would have left it. */
  changeNode?(node: Node): Node;
  readonly leavers?: readonly Pod[];
  /** For the trial of all replicas: the spec that a pod would be made again with. */
  remake?(spec: V1PodSpec): V1PodSpec;
  /** Commands that show what a dump left out, to be run before any that changes something. */
  checks?(): readonly string[];
  /** Those that apply `patchSpec` are made for it. */
  commands?(pod: UnscheduledPod, lineage: Lineage): readonly string[];
}

/** How many of the pods that wait together a fix gives a node. */
export interface Reach {
  readonly places: number;
  readonly of: number;
  /** False if it is scaled up from a trial of the first pods. */
  readonly isExact: boolean;
}

/** Remedies that together make the pod fit on `node`. Advice to mend a claim or to add a node is about none. */
export interface Fix {
  readonly remedies: readonly Remedy[];
  readonly node: Node | undefined;
  /** For a fix that adds nodes, and says so in its own words. One with a `node` is tried when it is worded. */
  readonly reach?: Reach;
  /** A sentence on what follows, where no node of today's takes the pod. */
  readonly sequel?: string;
}

/** A fix that is about no node of today's. */
export function fixOf(...remedies: readonly Remedy[]): Fix {
  return { remedies, node: undefined };
}

/** That of its most intrusive step. */
export function aimOf({ remedies }: Fix): Aim {
  return AIMS.findLast((aim) => remedies.some((remedy) => remedy.aim === aim)) ?? 'mend';
}

/** Those with one aim keep their order. */
export function inOrderOfAims(fixes: readonly Fix[]): Fix[] {
  return fixes.toSorted((a, b) => AIMS.indexOf(aimOf(a)) - AIMS.indexOf(aimOf(b)));
}

/** Alternatives, best first. An array holds remedies that go together, and `false` is one that does not apply. */
export type Options = readonly (Remedy | readonly Remedy[] | false)[];

export function isAdvice({ patchSpec, patchNode }: Remedy): boolean {
  return !patchSpec && !patchNode;
}

/** The ways to meet several needs at once: the best option for each, and then each other option in its place. */
export function combined(needs: readonly Options[]): Remedy[][] {
  const choices = needs.map((options) => options.filter((option) => option !== false));
  if (choices.some((options) => options.length === 0)) return [];
  const best = choices.map(([first = []]) => first);
  const variants = choices.flatMap(([, ...others], index) => others.map((other) => best.with(index, other)));
  const isSame = (a: Remedy, b: Remedy): boolean => a.type === b.type && isDeepStrictEqual(a.subject, b.subject);
  // One remedy may lift two blockers, as for a taint and its cordon.
  return [best, ...variants].map((plan) =>
    plan.flat().filter((remedy, index, all) => all.findIndex((other) => isSame(remedy, other)) === index),
  );
}

/** Undefined unless every patch finds its place. The paths start at the spec. */
export function applyEdits(
  original: V1PodSpec,
  remedies: readonly Remedy[],
): { readonly spec: V1PodSpec; readonly patch: Patch } | undefined {
  let [spec, patch]: [V1PodSpec, Patch] = [original, []];
  for (const { patchSpec } of remedies) {
    const step = patchSpec?.(spec);
    if (step?.length === 0) return undefined;
    if (step) [spec, patch] = [immutableJSONPatch(spec, [...step]), [...patch, ...step]];
  }
  return { spec, patch };
}

/** The cluster as it would be after the remedies, but for the pod's own spec. */
export function modelAfter(remedies: readonly Remedy[], node: Node, model: ClusterModel): ClusterModel {
  const changed = model.withNode(remedies.reduce((before, one) => one.changeNode?.(before) ?? before, node));
  return remedies.flatMap(({ leavers = [] }) => leavers).reduce((fork, one) => fork.withoutPod(one), changed);
}

/** Runs the fit again, on one node, as things would be after the remedies. */
export function wouldFit({ pod, context }: Facts, node: Node, remedies: readonly Remedy[]): boolean {
  const edit = applyEdits(pod.unscheduled.spec, remedies);
  return edit !== undefined && fitsOn(node.name, pod, modelAfter(remedies, node, context.model), edit.spec);
}
