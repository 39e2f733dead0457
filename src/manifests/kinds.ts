// Sorts an object by what it means to a trial.

import { isFields } from '../api/schema/fields.ts';
import { DEVICE_KINDS, isKind, type Kind, RESOURCES, WORKLOAD_KINDS } from '../resources/kinds.ts';
import { groupsOf } from '../resources/resource.ts';
import { InputError } from '../text/input-error.ts';
import { nearMissOf } from './stray-fields.ts';

export const AUTOSCALER = 'HorizontalPodAutoscaler';

const READ: readonly (Kind | typeof AUTOSCALER)[] = [
  'Pod',
  ...WORKLOAD_KINDS,
  'Namespace',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'StorageClass',
  'PriorityClass',
  'RuntimeClass',
  'LimitRange',
  'ResourceQuota',
  ...DEVICE_KINDS.filter((kind) => kind !== 'ResourceSlice'),
  AUTOSCALER,
];

/** The Gateway API and others under k8s.io make no pods either. */
const isOwnGroup = (group: string): boolean => !group.includes('.') || group.endsWith('.k8s.io');

/** One of those that are read, `custom`, or undefined for one that has no bearing. */
export function sortOf(kind: string, apiVersion: string): (typeof READ)[number] | 'custom' | undefined {
  const [version = '', group = ''] = apiVersion.split('/').reverse();
  if (!isOwnGroup(group)) return 'custom';
  const meant = nearMissOf(kind, READ);
  const known = READ.find((one) => one === kind);
  if (!known && meant) throw new InputError(`there is no kind ${kind}; did you mean ${meant}?`);
  if (!known || !isKind(known)) return known;
  const [home = ''] = groupsOf(RESOURCES[known]);
  if (group === home && (version === 'v1' || DEVICE_KINDS.includes(known))) return known;
  throw new InputError(`no supported cluster serves a ${kind} as ${apiVersion}; write ${home && `${home}/`}v1`);
}

/** Whether a custom resource shows by its fields that it stands for pods. */
export function showsPods(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(showsPods);
  const isTelling = (key: string): boolean =>
    /^(containers|image|instances|podTemplate|replicas|workloadRef)$/.test(key);
  return isFields(value) && Object.entries(value).some(([key, child]) => isTelling(key) || showsPods(child));
}
