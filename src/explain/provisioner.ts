// What the provisioner of a claim has done about it, and whether there is such a provisioner at all.

import { provisionedBy } from '../api/attachable.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Claim } from '../resources/persistent-volume-claim.ts';
import type { StorageClass } from '../resources/storage-class.ts';
import { MINUTE } from '../text/time.ts';
import { listed, quotation } from '../text/words.ts';
import type { Moment } from './context.ts';
import { claimEvents } from './events.ts';
import { type Account, mend, supply } from './fixes/advice.ts';
import { kubectl } from './fixes/commands.ts';
import { isNearMiss } from './fixes/spelling.ts';
import { sentences } from './wording/phrases.ts';

/** Most volumes are made in seconds, and a shared file system in minutes. */
const USUALLY_MADE_IN = 3 * MINUTE;

/** The first that matches what a provisioner says gives the advice. */
const FAILURES: readonly (readonly [RegExp, string])[] = [
  [/no topology key found|error generating accessibility req/i, "see that the driver's node plugin runs on the node"],
  [/quota|LimitExceeded|limit exceeded/i, "raise the storage system's quota, or free some of it"],
  [
    /unauthori[sz]ed|not authorized|AccessDenied|PermissionDenied|AuthorizationFailed|credential|\b403\b/i,
    "give the driver's controller the credentials and rights that it lacks",
  ],
  [/ResourceExhausted|insufficient|not enough (free )?space|no space/i, 'add storage, or free some'],
  [/InvalidArgument|not supported|invalid/i, 'correct the claim or its StorageClass, and create the claim again'],
];

function driversIn(view: ClusterView): Set<string> {
  const names = new Set(Array.from(view.list('CSIDriver'), ({ name }) => name));
  // Nodes that have the same drivers share one list of them.
  for (const drivers of new Set(Array.from(view.list('CSINode'), (one) => one.drivers)))
    for (const name of drivers) names.add(name);
  return names;
}

/** EKS Auto Mode has the same disks under another name. */
const SAME_STORAGE = ['ebs.csi.aws.com', 'ebs.csi.eks.amazonaws.com'];

/** A vendor's products differ in a short first word, as ebs and efs do. That is no slip. */
function isMeant(driver: string, other: string): boolean {
  const [word = '', theirs] = [driver, other].map((one) => one.split('.')[0]);
  const isMistyped = isNearMiss(driver, other) && (word === theirs || word.length > 3);
  return isMistyped || [driver, other].every((one) => SAME_STORAGE.includes(one));
}

function absent(driver: string, { name }: StorageClass, installed: readonly string[]): Account {
  const meant = installed.find((other) => isMeant(driver, other));
  const others = installed.length > 0 && `The cluster has only ${listed(installed.toSorted())}.`;
  const text = `create StorageClass ${name} again with the provisioner ${meant}, and then the claim`;
  return {
    summary: sentences('That driver is not installed: it has no CSIDriver, and no node has registered it.', others),
    advice: [meant ? { aim: 'correct-slip', text } : mend(`install the CSI driver ${driver}`)],
  };
}

/** It follows a sentence that names the claim and its provisioner. `since` is when the wait began. */
export function provisionerAccount(claim: Claim, storageClass: StorageClass, since: number, moment: Moment): Account {
  const { view, now } = moment;
  const { driver } = provisionedBy(storageClass.provisioner, '');
  const look = kubectl('describe', { kind: 'pvc', name: claim.name }, claim.namespace);
  const events = claimEvents(claim, moment.background);
  const failure = events.find(({ reason }) => reason.includes('Failed'));
  if (failure) {
    const [, text = `mend what it reports; the log of ${driver} has more`] =
      FAILURES.find(([pattern]) => pattern.test(failure.message)) ?? [];
    const words = failure.message.replace(/^.{0,200}?with StorageClass "[^"]*": |rpc error: code = | desc =/g, '');
    return { summary: `Its latest try failed: ${quotation(words, 600)}.`, advice: [mend(text, look)] };
  }
  const isAtWork = events.some(({ reason }) => reason === 'Provisioning');
  // A name with a slash is that of a provisioner from before CSI, which registers nowhere.
  const canBeSeen = !driver.includes('/') && !(view.gap('CSINode') && view.gap('CSIDriver'));
  const installed = driversIn(view);
  if (!isAtWork && canBeSeen && !view.gap('CSINode') && !installed.has(driver))
    return absent(driver, storageClass, [...installed]);
  if (now - since < USUALLY_MADE_IN)
    return {
      summary: 'It has reported no failure.',
      advice: [supply('wait for the volume, which seldom takes over 3 minutes', look)],
    };
  if (isAtWork)
    return {
      summary: 'It has begun, and has reported no failure, but is taking longer than most.',
      advice: [mend(`read the log of the controller of ${driver}, to see what it waits for`, look)],
    };
  const silence =
    events.length > 0 ? 'The provisioner has not picked up the claim.' : 'No event from it is to be seen.';
  if (installed.has(driver))
    return {
      summary: `${silence} The driver is installed, so its controller may be down.`,
      advice: [mend(`check that the controller of ${driver} is running, and read its csi-provisioner's log`, look)],
    };
  const doubt = canBeSeen
    ? 'It has no CSIDriver, so it is probably not installed.'
    : 'Whether it is installed cannot be seen.';
  return {
    summary: `${silence} ${doubt}`,
    advice: [
      mend(
        `check that the ${driver.includes('/') ? 'provisioner' : 'driver'} ${driver} is installed and running`,
        look,
      ),
    ],
  };
}
