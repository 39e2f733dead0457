// What the API server fills in, for a manifest that never met one. An object that did is left as it is.
import type { V1Container, V1ObjectMeta, V1Pod, V1PodSpec } from '@kubernetes/client-node';
import type { ApiObject } from '../cluster/identity.ts';
import { isNamespaced, type UsedKind } from './used-kinds.ts';

function defaultContainer({ resources, ports = [] }: V1Container, { hostNetwork }: V1PodSpec): void {
  if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
  for (const port of ports) {
    port.protocol ||= 'TCP';
    if (hostNetwork) port.hostPort ||= port.containerPort;
  }
}

function defaultPodSpec(spec: V1PodSpec): void {
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  spec.schedulerName ||= 'default-scheduler';
  for (const container of containers) defaultContainer(container, spec);
  if (!spec.resources?.limits) return;
  // Where a container asks for a resource, the pod's request is the containers' sum, which needs no writing down.
  const unasked = Object.entries(spec.resources.limits).filter(([name]) =>
    containers.every(({ resources }) => resources?.requests?.[name] === undefined),
  );
  spec.resources.requests = { ...Object.fromEntries(unasked), ...spec.resources.requests };
}

export function applyDefaults(kind: UsedKind, object: ApiObject, namespace: string): void {
  const metadata = object.metadata as V1ObjectMeta;
  if (!metadata.name && typeof metadata.generateName === 'string') metadata.name = metadata.generateName;
  metadata.namespace = isNamespaced(kind) ? metadata.namespace || namespace : undefined;
  if (metadata.resourceVersion) return;
  if (kind === 'Namespace' && metadata.name)
    metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
  if (kind === 'Pod') defaultPodSpec((object as V1Pod).spec as V1PodSpec);
}
