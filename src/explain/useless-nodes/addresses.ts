// On EKS, the VPC resource controller offers some addresses as resources of the node. No device plugin is involved.

import type { ClusterView } from '../../cluster/view.ts';
import type { Node } from '../../resources/node.ts';
import { quotation } from '../../text/words.ts';
import { newestFirst } from '../events.ts';
import { describeNodeCommand } from '../fixes/commands.ts';
import { nodePhrase } from '../wording/phrases.ts';
import { mending, type NodeRemedy } from './agent-remedies.ts';
import type { Trouble } from './device-troubles.ts';
import { instanceTypeOf, poolPhrase } from './node-traits.ts';

interface Address {
  readonly resource: string;
  readonly neededBy: string;
  readonly feature: string;
  readonly switchOn: string;
  readonly unsupportedTypes?: RegExp;
}

const POLICY = "see that the cluster's role has the policy AmazonEKSVPCResourceController";

const ADDRESSES: readonly Address[] = [
  {
    resource: 'vpc.amazonaws.com/pod-eni',
    neededBy: 'a pod with its own security group',
    feature: 'security groups for pods',
    switchOn: `set ENABLE_POD_ENI=true in the VPC CNI, and ${POLICY}`,
    // No burstable type can have a trunk interface.
    unsupportedTypes: /^t\d[a-z]*\./,
  },
  {
    resource: 'vpc.amazonaws.com/PrivateIPv4Address',
    neededBy: 'a Windows pod',
    feature: 'addresses for Windows',
    switchOn: `set enable-windows-ipam: "true" in ConfigMap kube-system/amazon-vpc-cni, and ${POLICY}`,
  },
];

export function addressNamed(resource: string): Address | undefined {
  return ADDRESSES.find((address) => address.resource === resource);
}

function otherType(node: Node): NodeRemedy {
  const type = instanceTypeOf(node);
  const text = `exclude ${type ? `the instance type ${type}` : 'that instance type'} from ${poolPhrase(node) ?? 'its pool'}, and replace ${nodePhrase(node.name)} with one of a supported type`;
  return mending('exclude-type', text);
}

/** `equipped` are the instance types of the nodes that offer it. */
export function notAttached(
  node: Node,
  address: Address,
  equipped: ReadonlySet<string | undefined>,
  views: readonly ClusterView[],
): Trouble {
  const [reason, type] = ['NotAttached', instanceTypeOf(node)] as const;
  const describe = describeNodeCommand(node.name);
  const lookInto = mending(
    'mend-address',
    `find out from its events why ${nodePhrase(node.name)} offers none`,
    describe,
  );
  const complaint = newestFirst(views.flatMap((view) => view.eventsAbout('Node', node.name))).find(
    (event) => event.source === 'vpc-resource-controller' && /Unsupported|Fail/.test(event.reason),
  );
  if (complaint) {
    const why = `The VPC resource controller says: ${quotation(complaint.message)}.`;
    return { reason, why, remedy: complaint.reason === 'Unsupported' ? otherType(node) : lookInto };
  }
  if (address.unsupportedTypes?.test(type ?? ''))
    return { reason, why: `Its instance type, ${type}, does not support that.`, remedy: otherType(node) };
  if (equipped.size === 0) {
    const why = `No node offers any, so ${address.feature} may not be switched on.`;
    return { reason, why, remedy: mending('enable-addresses', address.switchOn, describe), mayPass: true };
  }
  const why =
    type === undefined || equipped.has(type)
      ? 'Other nodes like it offer some.'
      : `No ${type} node offers any, so that type may not be supported.`;
  return { reason, why, remedy: lookInto, mayPass: true };
}
