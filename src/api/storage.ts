import type { V1PersistentVolumeSpec } from '@kubernetes/client-node';
import type { ApiObject } from './identity.ts';
import { parseAmount } from './quantity.ts';

export const BETA_CLASS = 'volume.beta.kubernetes.io/storage-class';

/** What a claim asks for and a volume offers. Those that are alike share one copy. */
interface StorageTraits {
  /** Empty for no class. */
  readonly className: string;
  readonly attributesClass: string;
  readonly bytes: number;
  readonly accessModes: readonly string[];
  readonly volumeMode: string;
  readonly deleting: boolean;
}

export function storageTraitsOf(
  metadata: NonNullable<ApiObject['metadata']>,
  spec: Pick<V1PersistentVolumeSpec, 'storageClassName' | 'volumeAttributesClassName' | 'accessModes' | 'volumeMode'>,
  size: string | undefined,
): StorageTraits {
  return {
    className: metadata.annotations?.[BETA_CLASS] ?? spec.storageClassName ?? '',
    attributesClass: spec.volumeAttributesClassName ?? '',
    bytes: parseAmount('storage', size ?? 0),
    accessModes: spec.accessModes ?? [],
    volumeMode: spec.volumeMode ?? 'Filesystem',
    deleting: Boolean(metadata.deletionTimestamp),
  };
}
