// The fields of a pod's spec that scheduling reads. Env, arguments, images and probes are not among them.
import type { V1Container, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import * as z from 'zod';
import { autoscalerArgumentsOf, commandWith } from '../autoscaler-arguments.ts';
import { asWritten, at, type Field, fields, listOf, required, rewritten, typed } from './fields.ts';
import type { Decoder } from './protobuf.ts';
import { flag, integer, labels, oneOf, quantities, text, texts } from './scalars.ts';
import { labelSelector, nodeSelector, nodeTerm } from './selectors.ts';

const EVEN_IF_EMPTY = { keepsEmpty: true };
const VOLUME_SOURCE = { within: 2 };

const resources = fields({
  requests: at(2, quantities),
  limits: at(1, quantities),
  claims: at(3, listOf(fields({ name: at(1, text), request: at(2, text) }))),
});

const podTerm = fields({
  labelSelector: at(1, labelSelector),
  namespaces: at(2, texts),
  namespaceSelector: at(4, labelSelector),
  topologyKey: at(3, required(text)),
  matchLabelKeys: at(5, texts),
  mismatchLabelKeys: at(6, texts),
});

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

const nodeAffinity = fields({
  [REQUIRED]: at(1, nodeSelector),
  [PREFERRED]: at(2, listOf(fields({ weight: at(1, integer), preference: at(2, nodeTerm) }))),
});

const podAffinity = fields({
  [REQUIRED]: at(1, listOf(podTerm)),
  [PREFERRED]: at(2, listOf(fields({ weight: at(1, integer), podAffinityTerm: at(2, podTerm) }))),
});

const affinity = fields({
  nodeAffinity: at(1, nodeAffinity),
  podAffinity: at(2, podAffinity),
  podAntiAffinity: at(3, podAffinity),
});

export const toleration = fields({
  key: at(1, text),
  operator: at(2, text),
  value: at(3, text),
  effect: at(4, text),
  tolerationSeconds: at(5, integer, EVEN_IF_EMPTY),
});

const spreadConstraint = fields({
  maxSkew: at(1, required(integer)),
  topologyKey: at(2, required(text)),
  whenUnsatisfiable: at(3, required(oneOf('DoNotSchedule', 'ScheduleAnyway'))),
  labelSelector: at(4, labelSelector),
  minDomains: at(5, integer),
  nodeAffinityPolicy: at(6, text),
  nodeTaintsPolicy: at(7, text),
  matchLabelKeys: at(8, texts),
});

const port = fields({
  name: at(1, text),
  containerPort: at(3, integer),
  hostPort: at(2, integer),
  hostIP: at(5, text),
  protocol: at(4, text),
});

/** A file is not refused for a field that so few pods need. */
const unchecked = (field: Field<unknown, Decoder>): Field<unknown, Decoder> => ({ ...field, schema: z.unknown() });

/** The image and the command line only show which container is the autoscaler's, and a few of its flags. */
function withoutCommandLine(container: V1Container): V1Container {
  const { image: _image, command: _command, args: _args, ...rest } = container;
  const kept = autoscalerArgumentsOf(container);
  return kept ? { ...rest, command: commandWith(kept) } : rest;
}

const container = rewritten(
  typed<V1Container>(
    fields({
      name: at(1, text),
      resources: at(8, asWritten(resources)),
      ports: at(6, listOf(asWritten(port))),
      restartPolicy: at(24, text),
      restartPolicyRules: at(25, listOf(fields({ action: at(1, text) }))),
      image: at(2, unchecked(text)),
      command: at(3, unchecked(texts)),
      args: at(4, unchecked(texts)),
    }),
  ),
  withoutCommandLine,
);

// Both a pod and a PersistentVolume can name these.
const DISK = { fsType: at(2, text), partition: at(3, integer), readOnly: at(4, flag) };
export const ebsDisk = fields({ volumeID: at(1, required(text)), ...DISK });
export const gceDisk = fields({ pdName: at(1, required(text)), ...DISK });
export const azureDisk = fields({ diskName: at(1, text), diskURI: at(2, text) });
export const diskWithId = fields({ volumeID: at(1, text) });

const claimSource = fields({ claimName: at(1, required(text)), readOnly: at(2, flag) });
const iscsi = fields({ iqn: at(2, text), lun: at(3, integer, EVEN_IF_EMPTY), readOnly: at(6, flag) });
const rbd = fields({ monitors: at(1, texts), pool: at(4, text), image: at(2, text), readOnly: at(8, flag) });

const volume = fields({
  name: at(1, text),
  awsElasticBlockStore: at(4, ebsDisk, VOLUME_SOURCE),
  gcePersistentDisk: at(3, gceDisk, VOLUME_SOURCE),
  azureDisk: at(22, azureDisk, VOLUME_SOURCE),
  cinder: at(13, diskWithId, VOLUME_SOURCE),
  portworxVolume: at(24, diskWithId, VOLUME_SOURCE),
  persistentVolumeClaim: at(10, claimSource, VOLUME_SOURCE),
  ephemeral: at(29, fields({}), VOLUME_SOURCE),
  iscsi: at(8, iscsi, VOLUME_SOURCE),
  rbd: at(11, rbd, VOLUME_SOURCE),
});

const volumes = listOf(volume, (kept) => Object.keys(kept).some((key) => key !== 'name'));
const resourceClaim = fields({
  name: at(1, text),
  resourceClaimName: at(3, text),
  resourceClaimTemplateName: at(4, text),
});

export const podSpec = typed<V1PodSpec>(
  fields({
    containers: at(2, required(listOf(container))),
    initContainers: at(20, listOf(container)),
    volumes: at(1, volumes),
    resources: at(40, asWritten(resources)),
    overhead: at(32, quantities),
    resourceClaims: at(39, listOf(resourceClaim)),
    nodeName: at(10, text),
    nodeSelector: at(7, labels),
    affinity: at(18, asWritten(affinity)),
    tolerations: at(22, listOf(asWritten(toleration))),
    topologySpreadConstraints: at(33, listOf(asWritten(spreadConstraint))),
    schedulerName: at(19, text),
    schedulingGates: at(38, listOf(fields({ name: at(1, text) }))),
    priority: at(25, integer, EVEN_IF_EMPTY),
    priorityClassName: at(24, text),
    preemptionPolicy: at(31, text),
    runtimeClassName: at(29, text),
    activeDeadlineSeconds: at(5, integer),
    hostNetwork: at(11, flag),
    hostUsers: at(37, flag, EVEN_IF_EMPTY),
  }),
);

/** The volumes that a scheduler filter looks at, each with just the fields that it reads. */
export function schedulingVolumes(all: readonly V1Volume[] = []): V1Volume[] {
  return volumes.redact(all) as V1Volume[];
}
