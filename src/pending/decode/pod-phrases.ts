// Clauses about the pod itself or its claims, which hold whatever the node.
import type { Meaning } from './meaning.ts';
import type { ReasonCode } from './message.ts';
import { between } from './scan.ts';

const NAME = '"%"';

/** Each form has at most one quoted name, written "%", and the sentence takes it over. */
const FORMS: readonly (readonly [code: ReasonCode, fact: string, ...forms: string[]])[] = [
  ['NoNodes', 'The scheduler knew of no node that it could try.', 'no nodes available to schedule pods'],
  [
    'SchedulingGated',
    'The pod has a scheduling gate, and no node is tried until every gate is removed.',
    'Scheduling is blocked due to non-empty scheduling gates',
  ],
  [
    'VolumeUnbound',
    'A volume claim of the pod is not bound to a volume, and must be before the pod can be placed.',
    'pod has unbound immediate PersistentVolumeClaims',
    'pod has unbound PersistentVolumeClaims',
  ],
  ['VolumeUnbound', 'The volume claim "%" is not bound to a volume.', 'PersistentVolumeClaim is not bound: "%"'],
  [
    'VolumeUnbound',
    "The pod's volumes were not provisioned and bound in time.",
    'binding volumes: timed out waiting for the condition',
    'binding volumes: context deadline exceeded',
  ],
  [
    'VolumeMissing',
    'The volume claim "%" does not exist in the pod\'s namespace.',
    'persistentvolumeclaim "%" not found',
    'persistentvolumeclaims "%" not found',
    'PersistentVolumeClaim was not found: "%"',
  ],
  [
    'VolumeMissing',
    'The volume claim "%" is being deleted, so no new pod may use it.',
    'persistentvolumeclaim "%" is being deleted',
  ],
  [
    'VolumeMissing',
    'The volume claim "%" for an ephemeral volume has not been created yet.',
    'waiting for ephemeral volume controller to create the persistentvolumeclaim "%"',
  ],
  [
    'VolumeMissing',
    'The PersistentVolume "%" does not exist.',
    'persistentvolume "%" not found',
    'PersistentVolume not found: "%"',
  ],
  [
    'NodeAffinity',
    "The terms of the pod's node affinity name different nodes, so no node can meet them.",
    'pod affinity terms conflict',
  ],
  [
    'ResourceClaim',
    'The resource claim "%" does not exist in the pod\'s namespace.',
    'resourceclaim.resource.k8s.io "%" not found',
    'resourceclaim "%" not found',
  ],
  ['ResourceClaim', 'The resource claim "%" is being deleted.', 'resourceclaim "%" is being deleted'],
  ['ResourceClaim', 'A resource claim of the pod is in use, and cannot be shared with it.', 'resourceclaim in use'],
  ['ResourceClaim', 'A resource claim of the pod has not been allocated yet.', 'unallocated immediate resourceclaim'],
  ['ResourceClaim', 'A resource claim of the pod has not been created yet.', 'pod "%": ResourceClaim not created yet'],
];

export function podPhrase(words: string): Meaning | undefined {
  const name = between(words, '"', '"');
  const form = name === undefined ? words : words.replace(`"${name}"`, NAME);
  const [code, fact] = FORMS.find(([, , ...forms]) => forms.includes(form)) ?? [];
  if (code === undefined || fact === undefined) return undefined;
  return fact.includes(NAME) ? { code, detail: name, fact: fact.replace(NAME, () => `"${name}"`) } : { code, fact };
}
