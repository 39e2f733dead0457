import { fields, listOf } from '../api/schema/fields.ts';
import { metadata } from '../api/schema/metadata.ts';
import { integer, text, texts } from '../api/schema/scalars.ts';
import { parseDuration } from '../text/time.ts';
import { resource } from './resource.ts';

const range = fields({ max: integer });

/** OpenShift's operator runs the autoscaler as the one named `default` says, and runs none without it. */
export const CLUSTER_AUTOSCALER = resource({
  api: { groups: ['autoscaling.openshift.io'], versions: ['v1'] },
  plural: 'clusterautoscalers',
  namespaced: false,
  reading: { type: 'whole', optional: true },
  schema: fields({
    metadata: metadata({}),
    spec: fields({
      resourceLimits: fields({
        maxNodesTotal: integer,
        cores: range,
        memory: range,
        gpus: listOf(fields({ type: text, max: integer })),
      }),
      podPriorityThreshold: integer,
      maxNodeProvisionTime: text,
      scaleUp: fields({ newPodScaleUpDelay: text }),
      startupTaints: texts,
    }),
  }),
  project: ({ spec }, identity) => ({
    ...identity,
    maxNodes: spec?.resourceLimits?.maxNodesTotal,
    maxCores: spec?.resourceLimits?.cores?.max,
    maxGibibytes: spec?.resourceLimits?.memory?.max,
    maxGpus: (spec?.resourceLimits?.gpus ?? []).map(({ type = '', max }) => ({ type, max })),
    expendableBelow: spec?.podPriorityThreshold,
    provisionTime: parseDuration(spec?.maxNodeProvisionTime ?? ''),
    newPodDelay: parseDuration(spec?.scaleUp?.newPodScaleUpDelay ?? ''),
    startupTaints: spec?.startupTaints ?? [],
  }),
});
