import type { V1Lease } from '@kubernetes/client-node';
import { identityOf } from '../api/identity.ts';
import { OUR_NAME } from '../api/well-known.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ControllerLease } from '../resources/lease.ts';
import type { Pod } from '../resources/pod.ts';
import { parseTime, SECOND } from '../text/time.ts';
import { listIfAllowed } from './read-if-allowed.ts';
import { collectionPath } from './resources.ts';

function recordOf(lease: V1Lease): ControllerLease {
  const { holderIdentity = '', renewTime, leaseDurationSeconds = 0 } = lease.spec ?? {};
  const { namespace, name } = identityOf(lease);
  const [holder = ''] = holderIdentity.split('_');
  return { namespace, name, holder, renewedAt: parseTime(renewTime) ?? 0, duration: leaseDurationSeconds * SECOND };
}

/** The chart names the Lease as it names the pods' Deployment. Of several, the one that was renewed last. */
export async function readControllerLease(
  client: KubeClient,
  pods: readonly Pod[],
): Promise<ControllerLease | undefined> {
  const namespaces = new Set([OUR_NAME, ...pods.map(({ namespace }) => namespace)]);
  const lists = await Promise.all(
    Array.from(namespaces, (namespace) => listIfAllowed<V1Lease>(client, { path: collectionPath('Lease', namespace) })),
  );
  return lists
    .flatMap((leases = []) => leases.map(recordOf))
    .filter(
      ({ name, holder }) =>
        name === OUR_NAME || pods.some((pod) => pod.name === holder || pod.name.startsWith(`${name}-`)),
    )
    .sort((a, b) => b.renewedAt - a.renewedAt)[0];
}
