import { memoized } from '../api/memoized.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import type { Cause, NodeFinding } from './causes/cause.ts';
import { displacesReplicaOf } from './causes/insufficient-resource/make-room.ts';
import { nominationOf } from './causes/nominated.ts';
import type { DiagnosisContext, Facts } from './context.ts';
import { autoscalerWord } from './events.ts';
import { findingOf, findOnNodes } from './finding.ts';
import { type Fit, fitEverywhere } from './fit.ts';
import type { Fix } from './fixes/remedy.ts';
import { fixesFor } from './fixes/search.ts';
import { injectionsIn } from './injection.ts';
import { lineageOf } from './lineage.ts';
import { REVISION_LABEL } from './replicas.ts';
import { scaleUpOf } from './scale-up/index.ts';
import { digestOfSpec, shapeOf } from './shape.ts';
import { waitingReplicas } from './waiting.ts';

/** Facts, not prose. It holds a verdict on every node and reads the view, so word it at once and let it go. */
export interface Diagnosis extends Facts {
  readonly cause: Cause;
  readonly fixes: readonly Fix[];
  /** One object for all the diagnoses that differ only in the names of their pods and workloads. */
  readonly likeness: object;
}

/** All that the fixes and the summary read of a pod, beyond its shape. */
function circumstancesOf({ pod, lineage, injections, finding, autoscaler, scaleUp, context }: Facts): string {
  const { workload, manager, template, madeFrom } = lineage;
  return JSON.stringify([
    [pod.owner?.kind, workload?.kind, manager?.kind],
    [template, madeFrom].map((spec) => spec && digestOfSpec(spec)),
    finding.type === 'unseen' ? pod.unscheduled.refusal : (finding.account ?? finding.type),
    autoscaler?.nodeOnItsWay === true,
    scaleUp?.text,
    waitingReplicas(pod, context).length,
    // What is said of an injection names the workload, and what is said of a rollout counts its pods.
    injections.length > 0 && [injections, workload],
    REVISION_LABEL in pod.labels && [pod.owner?.name, pod.labels],
  ]);
}

interface SharedByShape {
  readonly fit: Fit;
  readonly onNodes: NodeFinding | undefined;
  readonly answers: Map<string, Pick<Diagnosis, 'cause' | 'fixes' | 'likeness'>>;
}

/** A fit holds some figures for every node. */
const MAX_SHAPES = 128;

/** Diagnoses pods at one moment. What needs a look at every node is done once for each shape. */
export class Diagnoser {
  readonly #moment: Omit<DiagnosisContext, 'background'>;
  readonly #shapes = new Map<string, SharedByShape>();

  constructor(moment: Omit<DiagnosisContext, 'background'>) {
    this.#moment = moment;
  }

  diagnose(pod: UnscheduledPod, background: ClusterView): Diagnosis {
    const context = { ...this.#moment, background };
    const { fit, onNodes, answers } = this.#sharedBy(pod, context);
    const lineage = lineageOf(pod, background);
    const finding = findingOf(pod, fit, onNodes, context);
    const known = {
      pod,
      context,
      fit,
      lineage,
      onNodes,
      injections: injectionsIn(pod, lineage, context),
      finding,
      autoscaler: autoscalerWord(pod, context),
      nominatedNode: finding.type === 'binding' ? undefined : nominationOf(pod, fit, context),
    };
    const facts = { ...known, scaleUp: scaleUpOf(known) };
    const circumstances = circumstancesOf(facts);
    if (answers.get(circumstances)?.fixes.some((fix) => displacesReplicaOf(pod, fix))) answers.delete(circumstances);
    const answer = answers.get(circumstances) ?? {
      cause: facts.finding.cause(facts),
      fixes: fixesFor(facts),
      likeness: {},
    };
    answers.set(circumstances, answer);
    return { ...facts, ...answer };
  }

  #sharedBy(pod: UnscheduledPod, context: DiagnosisContext): SharedByShape {
    const shape = shapeOf(pod, context.model);
    let shared = this.#shapes.get(shape);
    if (!shared) {
      const fit = fitEverywhere(pod, context.model);
      shared = { fit, onNodes: findOnNodes(pod, fit, context), answers: new Map() };
      if (this.#shapes.size >= MAX_SHAPES) this.#shapes.clear();
      this.#shapes.set(shape, shared);
    }
    return shared;
  }
}

/** For words that name neither the pod nor its workload: they are put together once for all diagnoses that are alike. */
export function oncePerLikeness<T>(word: (diagnosis: Diagnosis) => T): (diagnosis: Diagnosis) => T {
  return memoized(word, ({ likeness }) => likeness);
}
