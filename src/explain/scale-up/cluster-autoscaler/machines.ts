// A group's Machines that have no node.

import type { NodeGroup } from '../../../groups/group.ts';
import { kindOfCloudError } from '../../../messages/failed-scale-up.ts';
import { MINUTE } from '../../../text/time.ts';
import type { DiagnosisContext } from '../../context.ts';

interface UnjoinedMachine {
  readonly name: string;
  readonly phase: string;
  readonly hasFailed: boolean;
  /** Its controller keeps trying, and has been getting an error for longer than a passing one lasts. */
  readonly isRefused: boolean;
  readonly since: number | undefined;
  readonly problem: string | undefined;
}

const TIME_TO_RETRY = 3 * MINUTE;

/** A condition that is not yet met may only say what the Machine waits for. */
function isError(problem = ''): boolean {
  return /fail(ed|ure)(?! ?domain)|error/i.test(problem) || kindOfCloudError(problem) !== 'CloudError';
}

/** The oldest first. */
export function unjoinedMachines(
  { object, size }: NodeGroup,
  { view, background, now }: DiagnosisContext,
): UnjoinedMachine[] {
  if (!object || size.target <= size.current) return [];
  const found = new Map<string, UnjoinedMachine>();
  for (const machine of [view, background].flatMap((one) => [...one.list('Machine', object.namespace)])) {
    if (machine.state !== 'found' || !machine.unjoined || machine.deleting) continue;
    const { name, phase, owner, deployment, unjoined } = machine;
    const isRefused = isError(unjoined.problem) && now - (unjoined.since ?? now) > TIME_TO_RETRY;
    if (object.name === (object.kind === 'MachineDeployment' ? deployment : owner))
      found.set(name, { name, phase, hasFailed: phase === 'Failed', isRefused, ...unjoined });
  }
  return [...found.values()].sort((a, b) => (a.since ?? 0) - (b.since ?? 0) || a.name.localeCompare(b.name));
}
