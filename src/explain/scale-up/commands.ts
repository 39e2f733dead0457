// Commands on nodes, and on the objects that define their groups. An edit fails if the figure that it replaces has changed.

import type { GroupObject, Setting } from '../../groups/group.ts';
import { kubectlTarget, shellCommand } from '../../text/shell.ts';
import { type Patch, replaceAt } from '../fixes/json-patch.ts';

type Target = Omit<GroupObject, 'kind'>;

function kubectl(verb: string, { resource, name, namespace }: Target, ...flags: readonly string[]): string {
  return shellCommand(
    'kubectl',
    verb,
    ...kubectlTarget(resource, name),
    ...(namespace ? ['-n', namespace] : []),
    ...flags,
  );
}

export function describeCommand(resource: string, name: string, namespace = ''): string {
  return kubectl('describe', { resource, name, namespace });
}

export function patchObject(object: Target, patch: Patch): string {
  return kubectl('patch', object, '--type=json', '-p', JSON.stringify(patch));
}

export function changeSetting({ object, path, value }: Setting, to: number | string): string {
  const replacement = replaceAt(path, typeof value === 'string' ? String(to) : to);
  return patchObject(object, [{ op: 'test', path: replacement.path, value }, replacement]);
}

export function resize(object: GroupObject, from: number, to: number): string {
  return kubectl('scale', object, `--current-replicas=${from}`, `--replicas=${to}`);
}
