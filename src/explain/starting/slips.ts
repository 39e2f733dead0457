// Mistakes in a pod that get past the scheduler, and that the kubelet's warning does not name.

import type { V1PodSpec } from '@kubernetes/client-node';
import { HOSTNAME } from '../../api/places.ts';
import { parseNanos } from '../../api/quantity.ts';
import { labelValue } from '../../api/selectors.ts';
import { unboundClaimsOf } from '../../cluster/unbound-claims.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { SELECTED_NODE } from '../../resources/persistent-volume-claim.ts';
import type { Pod } from '../../resources/pod.ts';
import { NO_PROVISIONER } from '../../resources/storage-class.ts';
import { shellCommand } from '../../text/shell.ts';
import { counted } from '../../text/words.ts';
import { type Account, type Advice, forOwner, mend } from '../fixes/advice.ts';
import { kubectl, patchTemplate } from '../fixes/commands.ts';
import { type Patch, removeAt, replaceAt, setAt } from '../fixes/json-patch.ts';
import { tooSmallIn } from '../fixes/units.ts';
import type { Lineage } from '../lineage.ts';
import { inWorkload } from '../wording/fixes.ts';

function edit(
  aim: Advice['aim'],
  text: string,
  patchSpec: (spec: V1PodSpec) => Patch,
  pod: Pod,
  lineage: Lineage,
): Advice {
  const patch = lineage.template ? patchSpec(lineage.template) : [];
  const commands = patchTemplate(lineage, pod.namespace, patch);
  return {
    aim,
    text: inWorkload(text, lineage, { isElsewhere: lineage.template && patch.length === 0 }),
    commands,
    isOwners: true,
  };
}

export function memoryWithoutUnit(pod: Pod, lineage: Lineage): Account | undefined {
  const slip = pod.startingSpec && tooSmallIn(pod.startingSpec).find(({ field }) => field === 'limits');
  if (!slip) return undefined;
  const { written, meant } = slip;
  const bytes = Number(parseNanos(written)) / 1e9;
  const size = bytes === 0.5 ? 'half a byte' : counted(bytes, 'byte');
  const correct = (spec: V1PodSpec): Patch => tooSmallIn(spec).map(({ path, meant }) => replaceAt(path, meant));
  const advice = edit(
    'correct-slip',
    `write the memory as ${meant}, in the limit and in the request`,
    correct,
    pod,
    lineage,
  );
  return {
    summary: `Its memory limit ${written} is ${size}; ${meant} was probably meant.`,
    advice: [{ ...advice, provisos: [`${meant} is the size that it needs`] }],
  };
}

/** A scheduler names the node on such a claim before it binds the pod, so this pod has met none. */
export function schedulerBypassed(pod: Pod, lineage: Lineage, view: ClusterView): Account | undefined {
  const { nodeName = '', namespace } = pod;
  const claim = unboundClaimsOf(pod, view).find(
    ({ traits }) => traits.selectedNode === undefined && view.get('StorageClass', traits.className)?.waitsForConsumer,
  );
  if (!claim) return undefined;
  const host = labelValue(view.get('Node', nodeName)?.labels ?? {}, HOSTNAME) ?? nodeName;
  const select = (spec: V1PodSpec): Patch =>
    spec.nodeName === nodeName ? [...removeAt(spec, ['nodeName']), setAt(spec, ['nodeSelector', HOSTNAME], host)] : [];
  const annotation = `${SELECTED_NODE}=${nodeName}`;
  const annotate: Advice = {
    aim: 'correct-slip',
    text: `name the node on claim ${claim.name}, as the scheduler would have`,
    provisos: ['its StorageClass can make a volume for that node'],
    commands: [kubectl('annotate', { kind: 'pvc', name: claim.name }, namespace, annotation)],
    isOwners: true,
  };
  const isProvisioned = view.get('StorageClass', claim.traits.className)?.provisioner !== NO_PROVISIONER;
  return {
    summary: `Its claim ${claim.name} waits for a scheduler to choose a node, and the pod's nodeName bypasses the scheduler.`,
    advice: [
      edit('correct-slip', `use the node selector ${HOSTNAME}=${host} in place of nodeName`, select, pod, lineage),
      ...(isProvisioned ? [annotate] : []),
    ],
  };
}

/** A StatefulSet replaces no pod that is not Ready, so to mend its template is not enough. */
export function outdatedInSeries(
  { name, namespace, owner, labels }: Pod,
  background: ClusterView,
): Account | undefined {
  const set = owner?.kind === 'StatefulSet' ? background.get('StatefulSet', owner.name, namespace) : undefined;
  const own = set?.revision && labelValue(labels, set.revision.label);
  if (!set?.revision || set.series?.isOrdered === false || !own || own === set.revision.value) return undefined;
  const selectors = [`--field-selector=metadata.name=${name}`, `--selector=${set.revision.label}=${own}`];
  const advice = mend(
    `delete pod ${name}, so that it is made again from the present template`,
    shellCommand('kubectl', 'delete', 'pod', '-n', namespace, ...selectors),
  );
  return {
    summary: 'Its template has changed since it was made, and a StatefulSet replaces no pod that is not Ready.',
    advice: [{ ...forOwner(advice), provisos: ['the template is mended'] }],
  };
}
