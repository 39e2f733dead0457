// A workload or a pod, as its manifest has it.

import type { V1LabelSelector, V1PersistentVolumeClaim, V1PodSpec } from '@kubernetes/client-node';
import { type ApiObject, ownerOf } from '../api/identity.ts';
import { check, type Field, type Fields, fields, listOf, required } from '../api/schema/fields.ts';
import { ownerReferences } from '../api/schema/metadata.ts';
import { podSpec } from '../api/schema/pod-spec.ts';
import { flag, integer, integerOrText, labels, text } from '../api/schema/scalars.ts';
import { labelSelector } from '../api/schema/selectors.ts';
import { matchesSelector } from '../api/selectors.ts';
import type { Written, WrittenWorkload } from '../explain/what-if/manifest.ts';
import { demandOf } from '../resources/demand.ts';
import { project, RESOURCES } from '../resources/kinds.ts';
import { claimSpec } from '../resources/persistent-volume-claim.ts';
import { InputError } from '../text/input-error.ts';
import { requireValidContainers, requireValidValues } from './values.ts';

const owned = fields({ metadata: fields({ ownerReferences }) });
const claim = fields({ metadata: fields({ name: text }), spec: required(claimSpec) });
const pod = fields({ metadata: fields({ labels }), spec: required(podSpec) });
const strategy = fields({
  type: text,
  rollingUpdate: fields({ maxSurge: integerOrText, maxUnavailable: integerOrText }),
});
const maker = fields({
  spec: required(
    fields({
      replicas: integer,
      parallelism: integer,
      completions: integer,
      suspend: flag,
      paused: flag,
      podManagementPolicy: text,
      selector: labelSelector,
      strategy,
      template: required(pod),
      volumeClaimTemplates: listOf(claim),
    }),
  ),
});
const cronJob = fields({ spec: required(fields({ suspend: flag, jobTemplate: required(maker) })) });
/** `podSpec` leaves these out. */
const ephemeral = fields({
  volumes: listOf(fields({ name: text, ephemeral: fields({ volumeClaimTemplate: required(claim) }) })),
});

export function valid<T>(schema: Field<T>, value: unknown): T {
  const checked = check(schema, value);
  requireValidValues(checked);
  return checked;
}

function specOf(kind: WrittenWorkload['kind'], object: Fields): ReturnType<typeof maker.schema.parse>['spec'] {
  if (kind === 'Pod') return { template: valid(pod, object) };
  if (kind !== 'CronJob') return valid(maker, object).spec;
  const { suspend, jobTemplate } = valid(cronJob, object).spec;
  return { ...jobTemplate.spec, suspend: suspend || jobTemplate.spec.suspend };
}

function ephemeralClaimsIn(object: Fields): WrittenWorkload['claimTemplates'] {
  type Holder = { readonly spec: { readonly jobTemplate?: Holder; readonly template?: Holder } };
  const podIn = ({ spec }: Holder): unknown => {
    const inner = spec.jobTemplate ?? spec.template;
    return inner ? podIn(inner) : spec;
  };
  return (valid(ephemeral, podIn(object as Holder)).volumes ?? []).flatMap(({ name = '', ephemeral }) =>
    ephemeral
      ? { volume: name, isEphemeral: true, claim: ephemeral.volumeClaimTemplate as V1PersistentVolumeClaim }
      : [],
  );
}

export function workloadFrom(written: Written<WrittenWorkload['kind']>, object: Fields): WrittenWorkload {
  const { kind, name } = written;
  const spec = specOf(kind, object);
  const { template, selector, strategy: { type, rollingUpdate } = {}, volumeClaimTemplates = [] } = spec;
  const podLabels = template.metadata?.labels ?? {};
  const isJob = kind === 'Job' || kind === 'CronJob';
  requireValidContainers(template.spec);
  if (selector && !isJob && !matchesSelector(selector as V1LabelSelector, podLabels))
    throw new InputError('spec.selector does not match the labels of spec.template');
  // What a cluster has added to an exported object is not applied.
  const bare = { metadata: { name }, spec: object.spec };
  return {
    ...written,
    record: kind === 'Pod' ? undefined : project(kind, valid(RESOURCES[kind].schema, bare) as ApiObject),
    isNameGenerated: !(object.metadata as Fields).name,
    owner: ownerOf(check(owned, object)),
    labels: podLabels,
    spec: template.spec as V1PodSpec,
    replicas: isJob ? demandOf('Job', { spec }).wanted : kind === 'Pod' ? 1 : spec.replicas,
    isSuspended: Boolean(spec.suspend || spec.paused),
    claimTemplates: [
      ...volumeClaimTemplates.map((one) => ({
        volume: one.metadata?.name ?? '',
        isEphemeral: false,
        claim: one as V1PersistentVolumeClaim,
      })),
      ...ephemeralClaimsIn(object),
    ],
    rollingUpdate:
      kind === 'Deployment' && type !== 'Recreate'
        ? { maxSurge: rollingUpdate?.maxSurge ?? '25%', maxUnavailable: rollingUpdate?.maxUnavailable ?? '25%' }
        : undefined,
  };
}
