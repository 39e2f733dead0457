import { fields, listOf } from '../api/schema/fields.ts';
import { metadata } from '../api/schema/metadata.ts';
import { toleration } from '../api/schema/pod-spec.ts';
import { labels, quantities } from '../api/schema/scalars.ts';
import { resource } from './resource.ts';

export const RUNTIME_CLASS = resource({
  api: { group: 'node.k8s.io', version: 'v1' },
  plural: 'runtimeclasses',
  namespaced: false,
  reading: { type: 'on-demand', by: 'get' },
  schema: fields({
    metadata: metadata({}),
    overhead: fields({ podFixed: quantities }),
    scheduling: fields({ nodeSelector: labels, tolerations: listOf(toleration) }),
  }),
  project: ({ overhead, scheduling }, identity) => ({
    ...identity,
    overhead: overhead?.podFixed,
    nodeSelector: scheduling?.nodeSelector ?? {},
    tolerations: scheduling?.tolerations ?? [],
  }),
});
