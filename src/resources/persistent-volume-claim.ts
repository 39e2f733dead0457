import { at, fields, required } from '../api/schema/fields.ts';
import { annotations, metadata, onlyKeys, ownerReferences, phaseOnly } from '../api/schema/metadata.ts';
import { quantities, text, texts } from '../api/schema/scalars.ts';
import { labelSelector } from '../api/schema/selectors.ts';
import { shared, sharedString } from '../api/shared-values.ts';
import { BETA_CLASS, storageTraitsOf } from '../api/storage.ts';
import { protobufResource, type RecordFrom } from './resource.ts';

const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

export const claimSpec = fields({
  storageClassName: at(5, text),
  volumeAttributesClassName: at(9, text),
  accessModes: at(1, texts),
  volumeMode: at(6, text),
  volumeName: at(3, text),
  selector: at(4, labelSelector),
  resources: at(2, fields({ requests: at(2, quantities), limits: at(1, quantities) })),
});

export const PERSISTENT_VOLUME_CLAIM = protobufResource({
  api: { group: '', version: 'v1' },
  plural: 'persistentvolumeclaims',
  namespaced: true,
  reading: { type: 'whole' },
  schema: fields({
    metadata: metadata({
      ownerReferences,
      annotations: annotations(onlyKeys(BETA_CLASS, BIND_COMPLETED, SELECTED_NODE)),
    }),
    spec: at(2, required(claimSpec)),
    status: at(3, phaseOnly),
  }),
  project: ({ metadata, spec = {}, status }, { name, namespace, uid }) => {
    const controller = metadata.ownerReferences?.find((owner) => owner.controller);
    const volumeName = sharedString(spec.volumeName || undefined);
    return {
      name,
      namespace,
      // The UID and the selected node serve only to find it a volume.
      uid: volumeName ? '' : uid,
      volumeName,
      controllerUid: controller && sharedString(controller.uid ?? ''),
      traits: shared({
        ...storageTraitsOf(metadata, spec, spec.resources?.requests?.storage),
        /** The scheduler goes by this annotation, not by the phase. */
        bindCompleted: metadata.annotations?.[BIND_COMPLETED] !== undefined,
        lost: status?.phase === 'Lost',
        selector: spec.selector,
        /** The node for which its volume is being provisioned. */
        selectedNode: volumeName ? undefined : metadata.annotations?.[SELECTED_NODE],
      }),
    };
  },
});

export type Claim = RecordFrom<typeof PERSISTENT_VOLUME_CLAIM>;
