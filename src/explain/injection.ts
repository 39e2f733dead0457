// The node requirements that a pod has and its author did not write.

import { labelValue } from '../api/selectors.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import type { DiagnosisContext } from './context.ts';
import { eventsOf } from './events.ts';
import type { Lineage } from './lineage.ts';
import { distinct, isSameRequirement, type Requirement, requirementsOf } from './requirements.ts';

export type Injector =
  | { readonly type: 'runtime-class'; readonly name: string }
  | { readonly type: 'namespace'; readonly annotation: string }
  | { readonly type: 'event'; readonly source: string }
  | { readonly type: 'label'; readonly key: string }
  | { readonly type: 'unknown' };

export interface Injection {
  readonly requirement: Requirement;
  readonly by: Injector;
}

const ABOUT_PLACEMENT = /node.?affinity|node.?selector/i;
/** These report on a pod's affinity, and never change it. */
const BYSTANDERS = /scheduler|autoscaler|karpenter|kubelet|taintwarden/i;

function admissionDefault(
  { list, key, values: [value] }: Requirement,
  pod: UnscheduledPod,
  { view, background }: DiagnosisContext,
): Injector | undefined {
  if (list !== 'nodeSelector') return undefined;
  const name = pod.unscheduled.spec.runtimeClassName;
  const runtimeClass = name ? background.get('RuntimeClass', name) : undefined;
  if (runtimeClass && labelValue(runtimeClass.nodeSelector, key) === value)
    return { type: 'runtime-class', name: runtimeClass.name };
  const [annotation] =
    Object.entries(view.get('Namespace', pod.namespace)?.defaultSelectors ?? {}).find(([, selector]) =>
      selector.replaceAll(' ', '').split(',').includes(`${key}=${value}`),
    ) ?? [];
  return annotation === undefined ? undefined : { type: 'namespace', annotation };
}

function webhookTrace(pod: UnscheduledPod, context: DiagnosisContext): Injector {
  const event = eventsOf(pod, context).find(
    ({ source, reason, message }) =>
      source !== '' && !BYSTANDERS.test(source) && !reason.startsWith('Failed') && ABOUT_PLACEMENT.test(message),
  );
  if (event) return { type: 'event', source: event.source };
  const key = Object.keys(pod.labels).find((label) => label.includes('/') && ABOUT_PLACEMENT.test(label));
  return key === undefined ? { type: 'unknown' } : { type: 'label', key };
}

export function injectionsIn(pod: UnscheduledPod, lineage: Lineage, context: DiagnosisContext): Injection[] {
  const template = lineage.madeFrom ?? lineage.template;
  const written = template ? requirementsOf(template) : [];
  const isPinned = pod.owner?.kind === 'DaemonSet' || Boolean(template?.nodeName);
  const isPin = ({ list }: Requirement): boolean => list === 'matchFields' && isPinned;
  return distinct(requirementsOf(pod.unscheduled.spec))
    .filter((requirement) => !isPin(requirement) && !written.some((own) => isSameRequirement(own, requirement)))
    .flatMap((requirement) => {
      // Without the very template that made the pod, only a source that shows itself counts.
      const by = admissionDefault(requirement, pod, context) ?? (lineage.madeFrom && webhookTrace(pod, context));
      return by ? [{ requirement, by }] : [];
    });
}

export function injectorOf(requirement: Requirement, injections: readonly Injection[]): Injector | undefined {
  return injections.find((injection) => isSameRequirement(injection.requirement, requirement))?.by;
}
