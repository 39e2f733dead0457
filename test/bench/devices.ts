// One node in ten has eight devices, of which its pods hold seven.
import { randomUUID } from 'node:crypto';
import { groupBy } from '../../src/api/group-by.ts';
import { DRIVER, deviceClass, gpusOn, heldClaim } from '../support/devices.ts';
import { HOUR, iso } from '../support/objects.ts';

const NODES_PER_DEVICE_NODE = 10;
const [DEVICES, HELD] = [8, 7];

/** With as many attributes as NVIDIA's driver publishes. */
const attributes = () => ({
  uuid: `GPU-${randomUUID()}`,
  type: 'gpu',
  productName: 'NVIDIA H100 80GB HBM3',
  brand: 'Nvidia',
  architecture: 'Hopper',
  cudaComputeCapability: { version: '9.0.0' },
  driverVersion: { version: '580.82.7' },
  cudaDriverVersion: { version: '13.0.0' },
});

export function deviceObjects(nodes, pods) {
  const podsOn = groupBy(pods, ({ values }) => values.node);
  const objects = nodes
    .filter(({ index }) => index % NODES_PER_DEVICE_NODE === 0)
    .flatMap(({ node }) => {
      const slice = gpusOn(node, DEVICES, attributes);
      const claims = podsOn
        .get(node)
        .slice(-HELD)
        .map(({ values: { app, hash, suffix, namespace, uid } }, index) => {
          const name = `${app}-${hash}-${suffix}`;
          return heldClaim(`${name}-gpu`, slice, [`gpu-${index}`], { namespace, users: [{ metadata: { name, uid } }] });
        });
      return [slice, ...claims];
    });
  const creationTimestamp = iso(Date.now() - 48 * HOUR);
  return [deviceClass(DRIVER), ...objects].map((object) => ({
    ...object,
    metadata: { ...object.metadata, uid: randomUUID(), creationTimestamp },
  }));
}
