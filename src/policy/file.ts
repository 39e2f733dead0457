import { readFile } from 'node:fs/promises';
import { decodeText } from '../text/decode.ts';
import { InputError, messageOf } from '../text/input-error.ts';
import type { PolicyInUse } from './in-use.ts';
import { type PolicyReading, parsePolicy } from './parse.ts';

export async function readPolicyFile(path: string): Promise<PolicyReading> {
  try {
    return parsePolicy(decodeText(await readFile(path)), path);
  } catch (error) {
    return { ok: false, problems: [`${path}: cannot be read: ${messageOf(error)}`] };
  }
}

export async function requirePolicyFile(path: string): Promise<Extract<PolicyReading, { ok: true }>> {
  const reading = await readPolicyFile(path);
  if (!reading.ok) throw new InputError(reading.problems.join('\n'));
  return reading;
}

/** The policy of a --policy flag, if one was given. */
export async function givenPolicy(path: string | undefined): Promise<PolicyInUse | undefined> {
  return path === undefined
    ? undefined
    : { policy: (await requirePolicyFile(path)).policy, source: 'file', name: path };
}
