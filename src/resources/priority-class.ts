import { fields } from '../api/schema/fields.ts';
import { metadata } from '../api/schema/metadata.ts';
import { flag, integer, text } from '../api/schema/scalars.ts';
import { resource } from './resource.ts';

export const PRIORITY_CLASS = resource({
  api: { group: 'scheduling.k8s.io', version: 'v1' },
  plural: 'priorityclasses',
  namespaced: false,
  reading: { type: 'on-demand' },
  schema: fields({ metadata: metadata({}), value: integer, globalDefault: flag, preemptionPolicy: text }),
  project: ({ value = 0, globalDefault = false, preemptionPolicy }, identity) => ({
    ...identity,
    value,
    isDefault: globalDefault,
    preemptionPolicy,
  }),
});
