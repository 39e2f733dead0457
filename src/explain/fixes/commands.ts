// A fix as commands that are safe to paste.

import type { UnscheduledPod } from '../../resources/pod.ts';
import { kubectlTarget, shellCommand } from '../../text/shell.ts';
import type { Lineage, WorkloadName } from '../lineage.ts';
import { guarded, type Patch, sparesNamesake, under } from './json-patch.ts';
import { applyEdits, type Fix, type Remedy } from './remedy.ts';

const TEMPLATE = '/spec/template/spec';

/** A Job's template cannot be edited. `replaces`: whether the workload then replaces a pod that is stuck. */
const EDITABLE: Readonly<Record<string, { readonly path: string; readonly replaces: boolean }>> = {
  Deployment: { path: TEMPLATE, replaces: true },
  DaemonSet: { path: TEMPLATE, replaces: true },
  StatefulSet: { path: TEMPLATE, replaces: false },
  ReplicaSet: { path: TEMPLATE, replaces: false },
  ReplicationController: { path: TEMPLATE, replaces: false },
  CronJob: { path: `/spec/jobTemplate${TEMPLATE}`, replaces: true },
};

/** `namespace` is empty or undefined for a kind that has none. */
export function kubectl(
  verb: string,
  { kind, name }: WorkloadName,
  namespace: string | undefined,
  ...flags: readonly string[]
): string {
  const scope = namespace ? ['-n', namespace] : [];
  return shellCommand('kubectl', verb, ...kubectlTarget(kind.toLowerCase(), name), ...scope, ...flags);
}

export function describeNodeCommand(name: string): string {
  return kubectl('describe', { kind: 'Node', name }, undefined);
}

/** A StatefulSet reuses the name, so it spares a namesake that has a node. */
export function deleteIfStuck({ name, namespace }: UnscheduledPod): string {
  const selector = `--field-selector=metadata.name=${name},spec.nodeName=`;
  return shellCommand('kubectl', 'delete', 'pod', '-n', namespace, selector);
}

export function patchCommand(target: WorkloadName, namespace: string | undefined, operations: Patch): string {
  return kubectl('patch', target, namespace, '--type=json', '-p', JSON.stringify(operations));
}

function editableOf({ workload, manager }: Lineage): (typeof EDITABLE)[string] | undefined {
  return workload && !manager && Object.hasOwn(EDITABLE, workload.kind) ? EDITABLE[workload.kind] : undefined;
}

/** None where the workload cannot be edited. The patch's paths start at the template's spec. */
export function patchTemplate(lineage: Lineage, namespace: string, patch: Patch): string[] {
  const { workload, template, generation } = lineage;
  const editable = editableOf(lineage);
  if (!workload || !editable || patch.length === 0) return [];
  const operations = guarded(template, patch);
  const isTested = (path: string): boolean => operations.some((one) => one.op === 'test' && one.path === path);
  // Scaling raises the generation too, so it is tested only where an edit has no single value to test.
  const unedited: Patch =
    generation === undefined || patch.every(({ path }) => isTested(path))
      ? []
      : [{ op: 'test', path: '/metadata/generation', value: generation }];
  return [patchCommand(workload, namespace, [...unedited, ...under(editable.path, operations)])];
}

function editCommands(edits: readonly Remedy[], pod: UnscheduledPod, lineage: Lineage): string[] {
  const { name, namespace, uid, unscheduled } = pod;
  if (edits.length === 0) return [];
  if (edits.every(({ inPlace }) => inPlace)) {
    const operations = under('/spec', applyEdits(unscheduled.spec, edits)?.patch ?? []);
    return [patchCommand({ kind: 'Pod', name }, namespace, [...sparesNamesake(uid), ...operations])];
  }
  const edited = lineage.template && applyEdits(lineage.template, edits);
  const commands = patchTemplate(lineage, namespace, edited?.patch ?? []);
  return commands.length === 0 || editableOf(lineage)?.replaces ? commands : [...commands, deleteIfStuck(pod)];
}

export function checksOf({ remedies }: Fix): string[] {
  return remedies.flatMap(({ checks }) => checks?.() ?? []);
}

/** In the order to run them. Some only show where to look. */
export function commandsOf({ remedies }: Fix, pod: UnscheduledPod, lineage: Lineage): string[] {
  const others = remedies.flatMap(({ commands }) => commands?.(pod, lineage) ?? []);
  const edits = remedies.filter(({ patchSpec }) => patchSpec);
  return [...new Set(others), ...editCommands(edits, pod, lineage)];
}
