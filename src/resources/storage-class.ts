import type { V1TopologySelectorTerm } from '@kubernetes/client-node';
import { fields, listOf, required } from '../api/schema/fields.ts';
import { annotations, metadata } from '../api/schema/metadata.ts';
import { text, texts } from '../api/schema/scalars.ts';
import { parseTime } from '../text/time.ts';
import { type RecordFrom, resource } from './resource.ts';

export const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

const IS_DEFAULT = /^storageclass\.(beta\.)?kubernetes\.io\/is-default-class$/;

const topology = fields({ matchLabelExpressions: listOf(fields({ key: text, values: texts })) });

export const STORAGE_CLASS = resource({
  api: { group: 'storage.k8s.io', version: 'v1' },
  plural: 'storageclasses',
  namespaced: false,
  reading: { type: 'whole' },
  schema: fields({
    metadata: metadata({ annotations: annotations((key) => IS_DEFAULT.test(key)) }),
    provisioner: required(text),
    volumeBindingMode: text,
    allowedTopologies: listOf(topology),
  }),
  project: ({ metadata, provisioner, volumeBindingMode, allowedTopologies = [] }, identity) => ({
    ...identity,
    provisioner,
    isDefault: Object.entries(metadata.annotations ?? {}).some(([key, on]) => IS_DEFAULT.test(key) && on === 'true'),
    createdAt: parseTime(metadata.creationTimestamp),
    waitsForConsumer: volumeBindingMode === 'WaitForFirstConsumer',
    allowedTopologies: allowedTopologies as V1TopologySelectorTerm[],
  }),
});

export type StorageClass = RecordFrom<typeof STORAGE_CLASS>;
