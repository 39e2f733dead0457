// A device claim that keeps the pod off every node.

import type { UnscheduledPod } from '../../../resources/pod.ts';
import type { ClaimName, DeviceClaimBlocker } from '../../../scheduler/devices/pod-claims.ts';
import { shellCommand } from '../../../text/shell.ts';
import { listed } from '../../../text/words.ts';
import type { DiagnosisContext, Facts } from '../../context.ts';
import { eventsOf } from '../../events.ts';
import { excerpt, remarks } from '../../evidence/evidence.ts';
import type { Fit } from '../../fit.ts';
import { kubectl } from '../../fixes/commands.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { isNearMiss } from '../../fixes/spelling.ts';
import type { Finding, PodCause } from '../cause.ts';
import { claimPhrase, sourcePhrase } from './phrases.ts';
import { outdatedClaim, remake } from './remedies.ts';

const FAILURE = 'FailedResourceClaimCreation';

function summary(blocker: DeviceClaimBlocker): string {
  const { claim } = blocker;
  switch (blocker.why) {
    case 'no-class':
      return `DeviceClass ${blocker.ask.className} does not exist, and the pod's ${claimPhrase(claim)} asks for devices of it.`;
    case 'no-claim':
    case 'no-template':
      return `The pod names ${sourcePhrase(claim)}, which does not exist in its namespace.`;
    case 'not-made':
      return `The pod's ${claimPhrase(claim)} has not been created, and the scheduler waits for it.`;
    case 'not-owned':
      return `The pod's ${claimPhrase(claim)} is not owned by the pod, so the scheduler does not use it.`;
    case 'deleting':
      return `The pod's ${claimPhrase(claim)} is being deleted.`;
  }
}

function advice(text: string, ...commands: readonly ((pod: UnscheduledPod) => string)[]): Remedy {
  return { type: 'mend', aim: 'mend', text, discreet: true, commands: (pod) => commands.map((of) => of(pod)) };
}

const sortedNames = (records: Iterable<{ name: string }>): string[] => [...records].map(({ name }) => name).sort();

function createOrRename(claim: ClaimName): string {
  return `create ${sourcePhrase(claim)} in the pod's namespace, or correct its name in the pod's resourceClaims`;
}

function forClass(claim: ClaimName, name: string, facts: Facts): Remedy {
  const classes = sortedNames(facts.context.view.list('DeviceClass'));
  const words = (text: string): string => text.split('.').sort().join();
  const meant = classes.find((one) => isNearMiss(name, one) || words(one) === words(name));
  if (meant) return remake(claim, 'correct-slip', `with the class ${meant} in place of ${name}`);
  const text = `install DeviceClass ${name}, which usually comes with its DRA driver, or have ${sourcePhrase(claim)} name a class that exists`;
  return advice(text, () => shellCommand('kubectl', 'get', 'deviceclasses'));
}

function forMissing(claim: ClaimName, { pod, context: { view } }: Facts): Remedy {
  const [written, kinds] = [claim.template ?? claim.name, ['ResourceClaimTemplate', 'ResourceClaim'] as const];
  const [kind, otherKind] = claim.template ? kinds : [kinds[1], kinds[0]];
  const fieldOf = (of: string): 'resourceClaimName' | 'resourceClaimTemplateName' =>
    of === 'ResourceClaim' ? 'resourceClaimName' : 'resourceClaimTemplateName';
  const meant = sortedNames(view.list(kind, pod.namespace)).find((one) => isNearMiss(written, one));
  const isOtherKind = view.get(otherKind, written, pod.namespace) !== undefined;
  const text = isOtherKind
    ? `name ${written} under ${fieldOf(otherKind)}, since it is a ${otherKind}, and recreate the pod`
    : meant
      ? `correct ${written} to ${meant} in the pod's resourceClaims, and recreate the pod`
      : createOrRename(claim);
  return { ...advice(text), aim: isOtherKind || meant ? 'correct-slip' : 'mend', isOwners: true };
}

const describePod = (pod: UnscheduledPod): string =>
  kubectl('describe', { kind: 'Pod', name: pod.name }, pod.namespace);

function remedy(blocker: DeviceClaimBlocker, facts: Facts): Remedy {
  const { claim } = blocker;
  switch (blocker.why) {
    case 'no-class':
      return outdatedClaim(claim, facts) ?? forClass(claim, blocker.ask.className, facts);
    case 'no-claim':
    case 'no-template':
      return forMissing(claim, facts);
    case 'not-made':
      return advice(
        `look for a ${FAILURE} event on the pod. If there is none after a minute, check that kube-controller-manager runs, since it creates the claim`,
        describePod,
      );
    default: {
      const text = claim.template
        ? 'recreate the pod, so that it gets a new claim'
        : `let the deletion of ${claim.name} finish by stopping the pods that use it, and then create the claim again`;
      return { ...advice(text), isOwners: true };
    }
  }
}

function failureOf(pod: UnscheduledPod, context: DiagnosisContext): string | undefined {
  return eventsOf(pod, context).find(({ reason }) => reason === FAILURE)?.message;
}

export const unusableDeviceClaim: PodCause<'ResourceClaim'> = {
  detail: ({ claim }) => claim.name,
  summary,
  remedy,
  evidence({ why }, { pod, context }) {
    if (why === 'no-class')
      return remarks(
        'Devices',
        `The classes that exist: ${listed(sortedNames(context.view.list('DeviceClass')), 8) || 'none'}.`,
      );
    const failure = (why === 'no-template' || why === 'not-made') && failureOf(pod, context);
    return remarks('Pod', failure && `An event on the pod says: ${FAILURE}: ${excerpt(failure)}`);
  },
};

/** kube-controller-manager has said why it made no claim. */
export function refusedClaim(
  pod: UnscheduledPod,
  { blockers: [blocker] }: Fit,
  context: DiagnosisContext,
): Finding | undefined {
  const failure = blocker?.code === 'ResourceClaim' && blocker.why === 'not-made' && failureOf(pod, context);
  if (!failure) return undefined;
  const { claim } = blocker;
  const lacksTemplate = /template .* not found/.test(failure);
  // It has been created since.
  if (lacksTemplate && context.view.get('ResourceClaimTemplate', claim.template ?? '', pod.namespace)) return undefined;
  // What comes before that names the claim, and so the pod.
  const why = excerpt(failure.split(/ is (?:forbidden|invalid): /).at(-1) ?? '');
  const text = (): string =>
    lacksTemplate
      ? summary({ ...blocker, why: 'no-template' })
      : `The pod's ${claimPhrase(claim)} cannot be created: "${why}".`;
  const mend = lacksTemplate
    ? createOrRename(claim)
    : why.includes('exceeded quota')
      ? 'raise that quota, or delete claims that count against it'
      : 'mend what the API server objects to; the claim is then created';
  const essence = (): unknown => [blocker.code, lacksTemplate];
  return { type: 'own', cause: () => blocker.code, summary: text, concealed: text, essence, remedies: [advice(mend)] };
}
