// Values that the API server would refuse, and that would otherwise pass for a request or a label that no node meets.

import type { V1PodSpec, V1ResourceRequirements } from '@kubernetes/client-node';
import { parseNanos } from '../api/quantity.ts';
import { isFields } from '../api/schema/fields.ts';
import { InputError } from '../text/input-error.ts';
import { listed, truncated } from '../text/words.ts';

const NAME = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;
const LABEL_KEY = /^([a-z0-9.-]+\/)?[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/;
const LABEL_VALUE = /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/;
const RESOURCE = /^(cpu|memory|storage|ephemeral-storage|hugepages-\w+|[a-z0-9.-]+\/[\w./-]+)$/;
const QUOTA_KEY = /^((requests|limits)\.(cpu|memory|storage|ephemeral-storage|hugepages-\w+)|[a-z]+(\.[a-z]+)?s)$/;

const NAMING = /^(name|namespace|generateName|nodeName|\w+ClassName|claimName|resourceClaim\w*Name)$/;
const CHOICES: Readonly<Record<string, readonly string[]>> = {
  'tolerations.operator': ['Equal', 'Exists', 'Lt', 'Gt'],
  'tolerations.effect': ['NoSchedule', 'PreferNoSchedule', 'NoExecute'],
  'topologySpreadConstraints.nodeAffinityPolicy': ['Honor', 'Ignore'],
  'topologySpreadConstraints.nodeTaintsPolicy': ['Honor', 'Ignore'],
  'initContainers.restartPolicy': ['Always', 'OnFailure', 'Never'],
  'ports.protocol': ['TCP', 'UDP', 'SCTP'],
  'spec.podManagementPolicy': ['OrderedReady', 'Parallel'],
  'spec.accessModes': ['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod'],
  'strategy.type': ['RollingUpdate', 'Recreate'],
  'limits.type': ['Container', 'Pod', 'PersistentVolumeClaim', 'openshift.io/Image', 'openshift.io/ImageStream'],
  '.volumeBindingMode': ['Immediate', 'WaitForFirstConsumer'],
};

/** Completes "should be". Undefined for a value that is right. */
function expectedOf(parent: string, key: string, value: string): string | undefined {
  if (/^(labels|matchLabels|nodeSelector)$/.test(parent))
    return LABEL_KEY.test(key) && LABEL_VALUE.test(value) ? undefined : 'a label, of letters, digits and -_. only';
  if (/^(requests|limits|hard|default|defaultRequest|min|max)$/.test(parent) && key !== 'type') {
    if (!RESOURCE.test(key) && !(parent === 'hard' && QUOTA_KEY.test(key)))
      return 'under the name of a resource, such as cpu, memory or nvidia.com/gpu';
    return value.startsWith('-') ? 'zero or more' : undefined;
  }
  if (value === '') return undefined;
  if (/^(replicas|parallelism|completions|m(in|ax)Replicas|start)$/.test(key))
    return Number(value) >= 0 && Number(value) < 2 ** 31 ? undefined : 'from 0 to 2147483647';
  if (/^max(Surge|Unavailable)$/.test(key)) return /^\d+%?$/.test(value) ? undefined : 'a number or a percentage';
  if (NAMING.test(key) && parent !== 'schedulingGates')
    return NAME.test(key === 'generateName' ? `${value}x` : value)
      ? undefined
      : 'a name, of small letters, digits, - and . only';
  if (key === 'key' || key === 'topologyKey') return LABEL_KEY.test(value) ? undefined : 'the key of a label';
  if (key === 'values' || (parent === 'tolerations' && key === 'value'))
    return /^[\w.-]+$/.test(value) ? undefined : 'the value of a label';
  const choices = CHOICES[`${parent}.${key}`];
  return choices && !choices.includes(value) ? listed(choices, 9, 'or') : undefined;
}

/** `checked` has only the fields that are read, so none can hold a secret. */
export function requireValidValues(checked: unknown, path = '', parent = '', key = ''): void {
  if (Array.isArray(checked))
    for (const [index, entry] of checked.entries()) requireValidValues(entry, `${path}[${index}]`, parent, key);
  else if (isFields(checked)) {
    for (const [name, child] of Object.entries(checked))
      if (!/^(annotations|ownerReferences|status|devices)$/.test(name))
        requireValidValues(child, path ? `${path}.${name}` : name, key, name);
  } else {
    const expected = checked === undefined ? undefined : expectedOf(parent, key, String(checked));
    if (expected) throw new InputError(`${path}: ${truncated(JSON.stringify(checked), 80)} should be ${expected}`);
  }
}

function faultIn({ requests = {}, limits = {} }: V1ResourceRequirements = {}): string | undefined {
  for (const [resource, request] of Object.entries(requests)) {
    const limit = limits[resource];
    const isWhole = /^hugepages-|\//.test(resource) && !resource.includes('kubernetes.io/');
    if (isWhole && (limit === undefined || parseNanos(limit) !== parseNanos(request)))
      return `needs a limit of ${resource} that equals its request`;
    if (limit !== undefined && parseNanos(request) > parseNanos(limit))
      return `requests ${request} of ${resource}, which is above its limit of ${limit}`;
  }
  return undefined;
}

export function requireValidContainers({ containers, initContainers = [] }: V1PodSpec): void {
  if (containers.length === 0) throw new InputError('there is no container');
  for (const { name, resources } of [...containers, ...initContainers]) {
    if (!name) throw new InputError('a container has no name; is there a dash too many?');
    const fault = faultIn(resources);
    if (fault) throw new InputError(`container ${name} ${fault}`);
  }
}
