// The objects that Cluster Autoscaler scales on OpenShift and with Cluster API. Their annotations are its settings.

import { ownerOf } from '../api/identity.ts';
import { fields, listOf, mapOf, required } from '../api/schema/fields.ts';
import { annotations, metadata, onlyKeys, ownerReferences } from '../api/schema/metadata.ts';
import { integer, labels, text } from '../api/schema/scalars.ts';
import { shared } from '../api/shared-values.ts';
import { MACHINE_GROUPS } from './machine.ts';
import { projectTaints, taint } from './node.ts';
import { type RecordFrom, resource } from './resource.ts';

const READ =
  /^capacity\.cluster-autoscaler\.kubernetes\.io\/|\/cluster-api-autoscaler-node-group-m(in|ax)-size$|^machine\.openshift\.io\/(vCPU|memoryMb|GPU|maxPods)$|^autoscaling\.openshift\.io\/machineautoscaler$|^cluster\.x-k8s\.io\/paused$/;
const isRead = (key: string): boolean => READ.test(key);

const OWNED = 'topology.cluster.x-k8s.io/owned';
const CLUSTER = 'cluster.x-k8s.io/cluster-name';

const template = fields({
  spec: fields({ metadata: fields({ labels }), taints: listOf(taint) }),
});

const MACHINE_SET = resource({
  api: { groups: MACHINE_GROUPS },
  plural: 'machinesets',
  namespaced: true,
  reading: { type: 'whole', optional: true },
  schema: fields({
    apiVersion: required(text),
    metadata: metadata({
      annotations: annotations(isRead),
      labels: mapOf(text, onlyKeys(OWNED, CLUSTER)),
      ownerReferences,
    }),
    spec: fields({ replicas: integer, selector: fields({ matchLabels: labels }), template }),
  }),
  project: (object, identity) => {
    const { apiVersion, metadata, spec } = object;
    return {
      ...identity,
      apiGroup: apiVersion.split('/')[0] ?? '',
      owner: ownerOf(object),
      annotations: shared(
        Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => isRead(key))),
      ),
      /** The Cluster whose topology it is made from, and which undoes an edit of it. */
      ...(metadata.labels?.[OWNED] !== undefined && { topologyOf: metadata.labels[CLUSTER] ?? '' }),
      replicas: spec?.replicas,
      /** Each of its Machines has these. */
      machineLabels: spec?.selector?.matchLabels ?? {},
      nodeLabels: spec?.template?.spec?.metadata?.labels ?? {},
      taints: projectTaints(spec?.template?.spec?.taints),
    };
  },
});

const CLUSTER_API = { groups: ['cluster.x-k8s.io'] };

export const MACHINE_SETS = {
  MachineSet: MACHINE_SET,
  MachineDeployment: resource({ ...MACHINE_SET, api: CLUSTER_API, plural: 'machinedeployments' }),
  MachinePool: resource({ ...MACHINE_SET, api: CLUSTER_API, plural: 'machinepools' }),
};

export type MachineSet = RecordFrom<typeof MACHINE_SET>;
