import { fields } from '../api/schema/fields.ts';
import { metadata } from '../api/schema/metadata.ts';
import { time } from '../api/schema/scalars.ts';
import { AUTOSCALER } from '../api/well-known.ts';
import { resource } from './resource.ts';

/** The autoscaler's shows where it runs. In a dump, any other tells the time. */
export const LEASE = resource({
  api: { group: 'coordination.k8s.io', version: 'v1' },
  plural: 'leases',
  namespaced: true,
  reading: { type: 'by-name', name: AUTOSCALER, optional: true },
  schema: fields({ metadata: metadata({}), spec: fields({ renewTime: time }) }),
  project: (_, identity) => identity,
});

/** The Lease of our own controller. Only `status` reads it, so it is in no store. */
export interface ControllerLease {
  readonly namespace: string;
  readonly name: string;
  /** The pod's name. Empty once it has stepped down. */
  readonly holder: string;
  readonly renewedAt: number;
  readonly duration: number;
}
