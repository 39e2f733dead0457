// Commands on the objects that define node groups. An edit fails if the figure that it replaces has changed.

import type { GroupObject, Setting } from '../../groups/group.ts';
import { kubectl, patchCommand } from '../fixes/commands.ts';
import { type Patch, replaceAt } from '../fixes/json-patch.ts';

type Target = Omit<GroupObject, 'kind'>;

export function describeCommand(resource: string, name: string, namespace = ''): string {
  return kubectl('describe', { kind: resource, name }, namespace);
}

export function patchObject({ resource, name, namespace }: Target, patch: Patch): string {
  return patchCommand({ kind: resource, name }, namespace, patch);
}

export function changeSetting({ object, path, value }: Setting, to: number | string): string {
  const replacement = replaceAt(path, typeof value === 'string' ? String(to) : to);
  return patchObject(object, [{ op: 'test', path: replacement.path, value }, replacement]);
}

export function resize({ resource, name, namespace }: GroupObject, from: number, to: number): string {
  return kubectl('scale', { kind: resource, name }, namespace, `--current-replicas=${from}`, `--replicas=${to}`);
}
