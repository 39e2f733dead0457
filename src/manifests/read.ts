// Reads manifests as people have them. What cannot be taken as it was meant is refused, with its file and line.

import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { ApiObject } from '../api/identity.ts';
import { type Fields, fields, isFields, required } from '../api/schema/fields.ts';
import { integer, text } from '../api/schema/scalars.ts';
import { applyDefaults } from '../dump/defaults.ts';
import { located } from '../dump/files.ts';
import { Flaw } from '../dump/flaw.ts';
import { namesNoClass } from '../explain/what-if/claims.ts';
import type { Manifest, Written, WrittenObject, WrittenWorkload } from '../explain/what-if/manifest.ts';
import { isWorkloadKind, type Kind, project, RESOURCES } from '../resources/kinds.ts';
import { InputError } from '../text/input-error.ts';
import { counted, listed, truncated } from '../text/words.ts';
import { blamingTemplate, type Document, documentsIn, filesAt, type ManifestFile, STDIN } from './documents.ts';
import { AUTOSCALER, showsPods, sortOf } from './kinds.ts';
import { LAYOUTS } from './known-fields.ts';
import { strayFieldsIn } from './stray-fields.ts';
import { valid, workloadFrom } from './workload.ts';

type Collected = { readonly [Part in keyof Manifest]: Manifest[Part][number][] };

const identity = fields({ metadata: required(fields({ name: text, generateName: text, namespace: text })) });
const autoscaler = fields({
  spec: required(
    fields({
      scaleTargetRef: required(fields({ kind: text, name: text })),
      minReplicas: integer,
      maxReplicas: required(integer),
    }),
  ),
});

const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});
const isObject = ({ value }: Document): boolean => ['kind', 'apiVersion'].some((key) => key in fieldsOf(value));

/** Helm prints this ahead of a chart that it has pulled from a registry. */
const isHelmRemark = ({ value }: Document): boolean => Object.keys(fieldsOf(value)).join() === 'Pulled,Digest';

function objectFrom(written: Written<Kind>, object: Fields): WrittenObject {
  const { kind } = written;
  const { labels, annotations } = fieldsOf(object.metadata);
  const bare = { ...object, metadata: { name: written.name, labels, annotations }, status: undefined };
  const checked = valid(RESOURCES[kind].schema, bare) as ApiObject;
  applyDefaults(kind, checked, bare, '');
  return {
    ...written,
    namespace: RESOURCES[kind].namespaced ? written.namespace : '',
    record: project(kind, checked),
    takesDefaultClass: kind === 'PersistentVolumeClaim' && namesNoClass(checked as V1PersistentVolumeClaim),
  };
}

function collect(object: Fields, origin: string, into: Collected): void {
  const { kind, apiVersion } = object;
  if (typeof kind !== 'string') throw new InputError('kind is missing');
  if (typeof apiVersion !== 'string') throw new InputError('apiVersion is missing');
  if (/^(Kustomization|Component)$/.test(kind) && apiVersion.startsWith('kustomize.config.k8s.io/'))
    throw new InputError('there is only a recipe: pipe in the output of kustomize build');
  const sort = sortOf(kind, apiVersion);
  const metadata = fieldsOf(object.metadata);
  // Without a `---` between two objects, the second's fields would be lost in the first.
  if (!sort && showsPods(fieldsOf(object.spec).template) && /^(Service|ConfigMap|Secret|ServiceAccount)$/.test(kind))
    throw new InputError('there is a pod template; is a --- missing?');
  // A kind that is not known and has pods may be misspelt, or one of OpenShift's from before it had groups.
  if (sort === 'custom' || (!sort && showsPods(object.spec))) {
    const name = String(metadata.name ?? metadata.generateName ?? '');
    const namespace = String(metadata.namespace ?? '');
    into.custom.push({ kind, name, namespace, origin, makesPods: showsPods(object.spec) });
    return;
  }
  if (!sort) return;
  const layout = LAYOUTS[sort];
  const unknown = layout ? strayFieldsIn(object, layout) : [];
  const { name: own, generateName, namespace = '' } = valid(identity, object).metadata;
  const name = own || generateName;
  if (!name) throw new InputError('metadata.name is missing');
  if (unknown.length > 0)
    into.notes.push(`${kind} ${name} has ${listed(unknown)}, which is not known here and is left out (${origin}).`);
  const written = { name, namespace, origin };
  if (sort === AUTOSCALER) {
    const { scaleTargetRef: target, minReplicas: min = 1, maxReplicas: max } = valid(autoscaler, object).spec;
    into.autoscalers.push({ ...written, kind, target, min, max });
  } else if (sort === 'Pod' || isWorkloadKind(sort)) collectWorkload({ ...written, kind: sort }, object, into);
  else into.objects.push(objectFrom({ ...written, kind: sort }, object));
}

/** A fault that has no bearing on what fits, so the workload is tried all the same. */
function refusalOf(kind: WrittenWorkload['kind'], object: Fields): string | undefined {
  if (kind === 'Pod') return undefined;
  const spec = fieldsOf(kind === 'CronJob' ? fieldsOf(fieldsOf(object.spec).jobTemplate).spec : object.spec);
  const restarts = (fieldsOf(fieldsOf(spec.template).spec).restartPolicy ?? 'Always') === 'Always';
  if (kind.endsWith('Job')) return restarts ? 'its restartPolicy must be Never or OnFailure' : undefined;
  if (!restarts) return 'its restartPolicy must be Always';
  return spec.selector || kind === 'ReplicationController' ? undefined : 'it has no spec.selector';
}

function collectWorkload(written: Written<WrittenWorkload['kind']>, object: Fields, into: Collected): void {
  const { kind, name, origin } = written;
  const hooks = String(fieldsOf(fieldsOf(object.metadata).annotations)['helm.sh/hook'] ?? '');
  if (hooks && !/install|upgrade/.test(hooks)) {
    into.notes.push(`${kind} ${name} is left out: Helm runs it only as the hook ${truncated(hooks, 60)}.`);
    return;
  }
  const workload = workloadFrom(written, object);
  if (workload.spec.resources && workload.spec.containers.every(({ resources }) => !resources))
    into.notes.push(
      `In ${kind} ${name}, resources stands beside containers, so it is the whole pod's, which needs Kubernetes 1.34. If it is a container's, indent it (${origin}).`,
    );
  const refusal = refusalOf(kind, object);
  if (refusal) into.notes.push(`The API server would refuse ${kind} ${name} as it is written: ${refusal} (${origin}).`);
  into.workloads.push(workload);
}

function flawIn({ value, line }: Document, error: unknown): unknown {
  if (!(error instanceof InputError)) return error;
  const { kind, metadata } = fieldsOf(value);
  const words = [kind, fieldsOf(metadata).name].filter((word) => typeof word === 'string');
  return new Flaw(line, `in the ${truncated(words.join(' '), 120) || 'object'} that starts here, ${error.message}`);
}

/** False for an empty file, and for a folder's file that holds no Kubernetes objects. */
function collectFile({ name, isNamed, text }: ManifestFile, into: Collected): boolean {
  try {
    const documents = documentsIn(text).filter((one) => !isHelmRemark(one));
    if (documents.length === 0 && name === STDIN)
      throw new Flaw(undefined, 'it holds no objects; did the command that makes it fail?');
    if (documents.length === 0 || (!isNamed && !documents.some(isObject))) return false;
    for (const document of documents) {
      const { value, line } = document;
      if (!isObject(document)) throw new Flaw(line, 'this is not a Kubernetes object: it has no kind');
      try {
        collect(value as Fields, `${name}:${line}`, into);
      } catch (error) {
        throw flawIn(document, error);
      }
    }
    return true;
  } catch (error) {
    throw located(name, blamingTemplate(error, text));
  }
}

/** Each path is a file, a folder or "-". There is at least one workload. */
export async function readManifests(paths: readonly string[], stdin: NodeJS.ReadableStream): Promise<Manifest> {
  const manifest: Collected = { workloads: [], autoscalers: [], objects: [], custom: [], notes: [] };
  const skipped: string[] = [];
  for await (const file of filesAt(paths, stdin)) if (!collectFile(file, manifest)) skipped.push(file.name);
  if (skipped.length > 0)
    manifest.notes.push(`Skipped ${counted(skipped.length, 'file')} with no Kubernetes objects: ${listed(skipped)}.`);
  if (manifest.workloads.length > 0) return manifest;
  const custom = manifest.custom.map(({ kind, name }) => `${kind} ${name}`);
  const why = custom.length > 0 && `Only its own controller knows the pods of ${listed(custom, 3, 'or')}.`;
  const names = listed(paths.map((path) => (path === '-' ? STDIN : path)));
  throw new InputError(
    [`${names}: there is no workload or pod to try.`, why, ...manifest.notes].filter(Boolean).join(' '),
  );
}
