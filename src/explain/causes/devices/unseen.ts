// The scheduler has refused the pod over its devices, and too little can be seen, or modelled, to say more.

import type { UnscheduledPod } from '../../../resources/pod.ts';
import { isAboutDevices } from '../../../scheduler/cycle-state.ts';
import { shellCommand } from '../../../text/shell.ts';
import { counted, quotation } from '../../../text/words.ts';
import type { DiagnosisContext } from '../../context.ts';
import { decodedRefusalOf, refusalOf } from '../../events.ts';
import type { Fit } from '../../fit.ts';
import { asRemedy, mend } from '../../fixes/advice.ts';
import type { Finding } from '../cause.ts';
import { allocationFault, listSlices } from './faults.ts';

function wordsFor(pod: UnscheduledPod, fit: Fit, { view }: DiagnosisContext): [string, string, string?] | undefined {
  const refusal = refusalOf(pod) ?? '';
  const error = /CEL runtime error: [^\n]*/.exec(refusal)?.[0];
  if (error && !allocationFault(fit))
    return [
      `The scheduler fails on a selector of the pod's devices: ${quotation(error)}. One such error keeps the pod off every node.`,
      'correct that selector, in the claim or in its class, so that it holds for every device that it is tried on',
    ];
  if (!fit.unchecked.some(isAboutDevices)) return undefined;
  const reason = decodedRefusalOf(pod)?.reasons.find(({ code }) => code === 'ResourceClaim');
  if (!reason) return undefined;
  const className = /device class ([\w.-]+) does not exist/.exec(refusal)?.[1];
  if (className && view.gap('DeviceClass'))
    return [
      `DeviceClass ${className} does not exist, says the scheduler, and a claim of the pod asks for devices of it.`,
      `install DeviceClass ${className}, which usually comes with its DRA driver, or name a class that exists`,
      shellCommand('kubectl', 'get', 'deviceclasses'),
    ];
  const showClaims = shellCommand('kubectl', 'describe', 'resourceclaims', '-n', pod.namespace);
  if (reason.count === null)
    return className ? undefined : [reason.text, "mend that, or correct the pod's resourceClaims", showClaims];
  if (fit.fits.size === 0) return undefined;
  const refused = `The scheduler found no devices for the pod on ${counted(reason.count, 'node')}`;
  if (view.gap('ResourceSlice')?.type === 'not-saved')
    return [
      `${refused}, and the dump holds no ResourceSlice. Unless they were left out of it, no device is published at all.`,
      'check that the DRA driver is installed, and publishes ResourceSlices',
      listSlices(),
    ];
  return [
    `${refused}. Whether none is published, none matches or too few are free could not be checked here.`,
    "compare the pod's claims with the devices that are published, and with the claims that hold them",
    listSlices(),
  ];
}

export function unseenDevices(pod: UnscheduledPod, fit: Fit, context: DiagnosisContext): Finding | undefined {
  const [summary, text = '', command] = wordsFor(pod, fit, context) ?? [];
  if (!summary) return undefined;
  return {
    type: 'unseen',
    cause: () => 'ResourceClaim',
    summary: () => summary,
    concealed: () => summary,
    remedies: [asRemedy(mend(text, ...(command ? [command] : [])))],
  };
}
