// What to do about a scale-up that is under way, or that fails, whichever autoscaler asked for it.

import { kindOfCloudError } from '../../messages/failed-scale-up.ts';
import type { Fix } from '../fixes/remedy.ts';
import { fixOf } from '../fixes/remedy.ts';

export function mending(type: string, text: string, ...commands: readonly string[]): Fix {
  return fixOf({ type, aim: 'mend', text, commands: () => commands });
}

export function supplying(type: string, text: string, ...provisos: readonly string[]): Fix {
  return fixOf({ type, aim: 'supply', text, provisos });
}

export function withProvisos({ remedies: [first, ...rest], ...fix }: Fix, provisos: readonly string[]): Fix {
  return { ...fix, remedies: first ? [{ ...first, provisos: [...(first.provisos ?? []), ...provisos] }, ...rest] : [] };
}

export const AWAIT_NODE = fixOf({
  type: 'await-node',
  aim: 'supply',
  text: 'wait for the new node. The pod needs no change',
  discreet: true,
  perishable: true,
});

export const MEND_JOINING =
  'find out why the machine does not join: look at its console log, at pending certificate requests, and at its way to the API server';

const NO_SUCH_MACHINES =
  'allow another machine type or zone, since the cloud has none of these to give, or wait for the next try';
const MEND_RESERVATION = 'mend the capacity reservation that the machines are to come from';

const ADVICE: Readonly<Record<string, string>> = {
  RateLimited: "find what uses up the account's allowance of calls to the cloud",
  ReservationExhausted: 'enlarge the capacity reservation, or free some of it',
  ReservationNotReady: MEND_RESERVATION,
  ReservationUnusable: MEND_RESERVATION,
  AddressesExhausted: "add addresses to the nodes' network, or free some",
  QuotaExceeded: 'raise that quota with the cloud, or free some of it',
  OutOfStock: NO_SUCH_MACHINES,
  ServiceAccountDeleted: "restore the nodes' service account",
  PermissionDenied: "mend the cloud account's permissions",
  NodesTimedOut: MEND_JOINING,
};

/** An imperative clause for a failure of which the cloud said this. */
export function adviceOnCloudError(error: string): string {
  if (error.includes('placeholder-cannot-be-fulfilled'))
    return "read the cause in the Auto Scaling group's activity history, and mend that";
  const quota = /\bQuota '(\w+)' exceeded|exceeding approved ([\w ]+?) quota/.exec(error)?.slice(1).find(Boolean);
  if (quota) return `raise the quota ${quota} with the cloud, or free some of it`;
  const [, role, action] = /assumed-role\/([\w+=,.@-]+)\S* is not authorized to perform: ([\w:-]+)/.exec(error) ?? [];
  if (role) return `mend the permissions of the role ${role}, which asks for the nodes and is refused ${action}`;
  return ADVICE[kindOfCloudError(error)] ?? 'mend what that error names';
}
