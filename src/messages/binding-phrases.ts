// Clauses about volumes, devices and gangs that hold names or numbers. Most come after a node has been chosen.
import type { Meaning } from './meaning.ts';
import type { ReasonCode } from './message.ts';

/** Each pattern is anchored, and its repetitions are bounded or run to the end. `name` is the detail. */
type Form = readonly [pattern: RegExp, kind: ReasonCode | 'Gang' | 'Binding', fact: (...parts: string[]) => string];

const FORMS: readonly Form[] = [
  [
    /^(?:provisioning failed|selectedNode annotation reset) for PVC "(?<name>[^"]{1,253})"$/,
    'VolumeUnbound',
    (claim) =>
      `The provisioner gave up on making a volume for the claim "${claim}" on the chosen node. The claim's events say why.`,
  ],
  [
    /^pv "(?<name>[^"]{1,253})" node affinity doesn't match node "([^"]{1,253})"/,
    'VolumeNodeAffinity',
    (volume, node) => `The volume "${volume}" cannot be used on the chosen node, ${node}.`,
  ],
  [
    /^ClaimRef got reset for pv "(?<name>[^"]{1,253})"$/,
    'VolumeUnbound',
    (volume) => `The volume "${volume}" was set aside for the pod's claim, and then released.`,
  ],
  [
    /^failed to check provisioning pvc: .{0,400}?"(?<name>[^"]{1,320})"/,
    'VolumeMissing',
    (claim) => `The volume claim "${claim}" went while its volume was being made.`,
  ],
  [/^pod does not exist any more/, 'Binding', () => 'The pod was deleted while its volumes were being bound.'],
  [
    /^failed to get node "([^"]{0,253})"/,
    'Binding',
    () => "The chosen node went while the pod's volumes were being bound.",
  ],
  [
    /^Operation cannot be fulfilled on persistentvolume(?:claim)?s "(?<name>[^"]{1,253})": the object has been modified/,
    'VolumeUnbound',
    (name) => `Something else changed "${name}" while it was being bound. The next try usually succeeds.`,
  ],
  [
    /^waiting for resource driver(?: to (?:allocate resource|provide information))?$/,
    'ResourceClaim',
    () => "The scheduler waits for the device's driver to allocate a resource claim of the pod.",
  ],
  [
    /^resource claim (?<name>\S{1,320}) is in the process of being allocated$/,
    'ResourceClaim',
    (claim) => `The resource claim ${claim} is being allocated for another pod that shares it. This should pass.`,
  ],
  [
    /^resource claim (?<name>\S{1,320}), request (\S{1,130}): has subrequests, but/,
    'ResourceClaim',
    (claim, request) =>
      `Request ${request} of the resource claim ${claim} uses firstAvailable, which the scheduler has turned off.`,
  ],
  [
    /^node (?<name>\S{1,253}): timed out trying to allocate devices$/,
    'ResourceClaim',
    (node) => `The search for devices on ${node} took too long, and the scheduler gave up this try.`,
  ],
  [
    /^(claim|class) (?<name>\S{1,320}): selector #(\d{1,9}): CEL (runtime|compile) error: (.*)/,
    'ResourceClaim',
    (kind, name, index, stage, error) =>
      `Selector ${index} (counting from 0) of ${kind === 'class' ? 'the device class' : 'the resource claim'} ${name} ${stage === 'compile' ? 'does not compile' : 'fails on some device, which ends the whole try'}: "${error}".`,
  ],
  [
    /^device binding timeout(?:: claim=(?<name>\S{1,320}))?$/,
    'ResourceClaim',
    (claim) =>
      `The devices${claim && ` of the resource claim ${claim}`} were allocated, but did not become ready in time.`,
  ],
  [
    /^device binding failed(?:: claim=(?<name>[^\s,]{1,320}),? ?(.*))?/,
    'ResourceClaim',
    (claim, why) =>
      `The driver could not make the devices${claim && ` of the resource claim ${claim}`} ready${why && ` (${why})`}.`,
  ],
  [
    /^claim (?<name>\S{1,320}) got (deleted|(?:de)?allocated elsewhere) in the meantime$/,
    'ResourceClaim',
    (claim, fate) => `The resource claim ${claim} was ${fate} while the pod was being bound.`,
  ],
  [
    /^waiting for minCount pods from a gang to (appear in scheduling queue|be scheduled)$/,
    'Gang',
    (stage) =>
      `The pod belongs to a gang, and waits until at least minCount of its pods ${stage === 'be scheduled' ? 'have found nodes' : 'exist'}.`,
  ],
  [
    /^waiting for pods's (pod group|workload) "([^"]{1,253})" to appear in scheduling queue$/,
    'Gang',
    (kind, name) => `The pod belongs to the ${kind} "${name}", which the scheduler has not seen. It may not exist.`,
  ],
  [
    /^rejected due to timeout after waiting (\S{1,30}) at plugin (\S{1,99})$/,
    'Gang',
    (time, plugin) =>
      `The pod had a node, and lost it after ${time} in which the plugin ${plugin} did not let it start. The rest of a gang may have found no place.`,
  ],
];

function ruledOutMeaning(words: string): Meaning | undefined {
  const [, driver] = /^(\S{1,253}) CSI driver is not installed on the node$/.exec(words) ?? [];
  if (driver)
    return {
      code: 'Other',
      detail: driver,
      by: `the lack of the CSI driver ${driver}, which a volume of the pod needs`,
    };
  const [, features] = /^.{0,60}?unsatisfied requirements: (.*)/.exec(words) ?? [];
  if (features)
    return {
      code: 'Other',
      detail: 'NodeDeclaredFeatures',
      by: `the lack of node features that the pod needs (${features})`,
    };
  const [, device] = /^(\S{1,99}?)DeviceSharing error$/.exec(words) ?? [];
  return device
    ? {
        code: 'Other',
        detail: device,
        by: `Volcano's sharing of ${device} devices, which found none for the pod or failed`,
      }
    : undefined;
}

export function bindingMeaning(words: string): Meaning | undefined {
  const [, error] = /^(?:binding|Failed to bind) volumes: (.*)/.exec(words) ?? [];
  if (error === 'timed out waiting for the condition' || error === 'context deadline exceeded')
    return { code: 'VolumeUnbound', fact: "The pod's volumes were not provisioned and bound in time." };
  for (const [pattern, kind, fact] of FORMS) {
    const found = pattern.exec(error ?? words);
    if (!found) continue;
    const told = fact(...found.slice(1).map((part = '') => part));
    if (kind === 'Gang' || kind === 'Binding') return { code: 'Other', detail: kind, fact: told };
    return { code: kind, detail: found.groups?.name, fact: told };
  }
  return error
    ? { code: 'VolumeUnbound', fact: `The pod's volumes could not be bound: "${error}".` }
    : ruledOutMeaning(words);
}
