// A batch system holds the pod back, and says why in objects of its own.

import type { UnscheduledPod } from '../../resources/pod.ts';
import { place } from '../../scheduler/placement.ts';
import type { DiagnosisContext } from '../context.ts';
import { refusalOf } from '../events.ts';
import type { Fit } from '../fit.ts';
import { kueueAccount } from '../queues/kueue.ts';
import { isGatedByKueue } from '../queues/systems.ts';
import { type Gang, isForVolcano, volcanoAccount } from '../queues/volcano.ts';
import { type Finding, findingFrom } from './cause.ts';

function gangOf({ namespace, unscheduled }: UnscheduledPod, { view, model }: DiagnosisContext): Gang {
  return model.derive(`gang ${namespace}/${unscheduled.queueEntry}`, () => {
    const pods = [...view.unscheduledPods()].filter(
      (one) => one.namespace === namespace && one.unscheduled.queueEntry === unscheduled.queueEntry,
    );
    return { waiting: pods.length, placed: place(pods, model).placed };
  });
}

export function queued(pod: UnscheduledPod, fit: Fit, context: DiagnosisContext): Finding | undefined {
  const { background, now } = context;
  if (isGatedByKueue(pod)) {
    const account = kueueAccount({ ...pod, kind: 'Pod', entry: pod.unscheduled.queueEntry }, background, now);
    // The gate is what blocks it, whoever holds that.
    return findingFrom(account, 'queued', 'SchedulingGated');
  }
  if (!isForVolcano(pod) || fit.blockers.length > 0) return undefined;
  const account = volcanoAccount(
    pod,
    { fitsSomewhere: fit.fits.size > 0, refusal: refusalOf(pod), gang: () => gangOf(pod, context) },
    background,
  );
  return account && findingFrom(account, 'queued', 'Queued');
}
