import { fields } from '../api/schema/fields.ts';
import { metadata } from '../api/schema/metadata.ts';
import { integer, text } from '../api/schema/scalars.ts';
import { resource } from './resource.ts';

/** OpenShift's operator copies its sizes to a MachineSet, and undoes any edit of them there. */
export const MACHINE_AUTOSCALER = resource({
  api: { groups: ['autoscaling.openshift.io'], versions: ['v1beta1'] },
  plural: 'machineautoscalers',
  namespaced: true,
  reading: { type: 'whole', optional: true },
  schema: fields({
    metadata: metadata({}),
    spec: fields({ minReplicas: integer, maxReplicas: integer, scaleTargetRef: fields({ kind: text, name: text }) }),
  }),
  project: ({ spec }, identity) => ({
    ...identity,
    target: { kind: spec?.scaleTargetRef?.kind ?? '', name: spec?.scaleTargetRef?.name ?? '' },
  }),
});
