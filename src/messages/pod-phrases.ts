// Clauses about the pod itself or its claims, which hold whatever the node.
import type { Meaning } from './meaning.ts';
import type { ReasonCode } from './message.ts';
import { afterPrefix, between, cut } from './scan.ts';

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
  [
    'ResourceClaim',
    'A resource claim of the pod is waiting for its devices to be allocated.',
    'unallocated immediate resourceclaim',
    'resourceclaim must be reallocated',
  ],
  ['ResourceClaim', 'A resource claim of the pod has not been created yet.', 'pod "%": ResourceClaim not created yet'],
];

function irregularMeaning(words: string): Meaning | undefined {
  const gates = words.startsWith('waiting for scheduling gates: ') ? between(words, '[', ']') : undefined;
  if (gates !== undefined)
    return {
      code: 'SchedulingGated',
      detail: gates,
      fact: `No node is tried until the pod's scheduling gates are removed: ${gates}.`,
    };
  const deviceClass = between(words, ': device class ', ' does not exist');
  if (deviceClass !== undefined)
    return {
      code: 'ResourceClaim',
      detail: deviceClass,
      fact: `A resource claim of the pod asks for the device class ${deviceClass}, which does not exist.`,
    };
  const [claim, volume] = cut(
    afterPrefix(words, 'persistentvolumeclaim ') ?? '',
    ' bound to non-existent persistentvolume ',
  );
  if (volume !== undefined)
    return {
      code: 'VolumeMissing',
      detail: between(claim, '"', '"'),
      fact: `The volume claim ${claim} is bound to the PersistentVolume ${volume}, which does not exist.`,
    };
  return undefined;
}

export function podMeaning(words: string): Meaning | undefined {
  const name = between(words, '"', '"');
  const form = name === undefined ? words : words.replace(`"${name}"`, NAME);
  const [code, fact] = FORMS.find(([, , ...forms]) => forms.includes(form)) ?? [];
  if (code === undefined || fact === undefined) return irregularMeaning(words);
  return fact.includes(NAME) ? { code, detail: name, fact: fact.replace(NAME, () => `"${name}"`) } : { code, fact };
}
