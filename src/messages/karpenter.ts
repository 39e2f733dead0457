import { counted, listed } from '../text/words.ts';
import { untolerated } from './filter-clause.ts';
import { type Meaning, reasonOf, SOME_GROUPS } from './meaning.ts';
import { type DecodedMessage, decoded, type Incoming, type Reason, type ReasonCode } from './message.ts';
import { podMeaning } from './pod-phrases.ts';
import { afterPrefix, between, cut, withoutEnding } from './scan.ts';

const TOPOLOGY = new Map<string, ReasonCode>([
  ['topology spread', 'TopologySpread'],
  ['pod affinity', 'PodAffinity'],
  ['pod anti-affinity', 'PodAntiAffinity'],
]);

const LACKS = {
  size: 'is large enough for the pod and the DaemonSets',
  labels: 'meets the requirements of both the pod and the pool',
  offering: 'is on offer in the required zone and capacity type',
};

function instanceTypes(words: string): Meaning {
  // Older releases put the verdict last, in brackets.
  const [verdict] = cut(cut(words, '(no instance type ')[1] ?? words, ', requirements=');
  const lacks = [
    verdict.includes('requirements') && LACKS.labels,
    verdict.includes('resources') && LACKS.size,
    verdict.includes('offering') && LACKS.offering,
  ].filter((lack) => lack !== false);
  const needs = between(words, 'resources={', '}') ?? between(words, 'satisfied resources {', '}');
  const figures =
    needs && lacks.includes(LACKS.size)
      ? ` (needed: ${needs.replaceAll('"', '').replaceAll(':', ' ').replaceAll(',', ', ')})`
      : '';
  const slip = words.includes('m vs M typo')
    ? '. Karpenter asks whether the cpu request has M (million) for m (thousandth)'
    : '';
  // "A or B" means that no type has A and none has B. Otherwise, none has them all at once.
  const by = `the choice of instance types: none ${lacks.join(verdict.includes(' or ') ? ', and none ' : ' and also ') || 'fits'}${figures}${slip}`;
  if (lacks.length === 1 && lacks[0] === LACKS.size) return { code: 'InsufficientResource', by };
  return { code: 'Other', detail: 'NoInstanceType', by };
}

function requirements(words: string): Meaning {
  const label = between(words, 'label "', '" does not have known values');
  const meant = between(words, '(typo of "', '"?)');
  if (label !== undefined)
    return {
      code: 'NodeAffinity',
      detail: label,
      by: `the node label ${label}, which the pod requires and the pool does not set${meant === undefined ? '' : `. Karpenter asks whether it is a typo of ${meant}`}`,
    };
  const [key, conflict] = cut(afterPrefix(words, 'key ') ?? '', ', ');
  return conflict === undefined
    ? { code: 'NodeAffinity', by: `requirements that the pod and the pool cannot both meet: ${words}` }
    : { code: 'NodeAffinity', detail: key, by: `a conflict with the pod over the node label ${key}: ${conflict}` };
}

function volumeRequirements(words: string): Meaning {
  const [key, conflict] = cut(afterPrefix(words, 'key ') ?? '', ', ');
  const detail = conflict === undefined ? between(words, 'label "', '"') : key;
  const by = `one of the pod's volumes, which is tied to a zone or to nodes that the pool cannot supply: ${conflict ?? words}`;
  return { code: 'VolumeNodeAffinity', detail, by };
}

function hostPort(words: string): Meaning {
  const port = /(?:pod-hostport-port|Port)=(\d{1,5})/.exec(words)?.[1];
  const by = `the pod's host port${port === undefined ? '' : ` ${port}`}, which a DaemonSet would hold on a new node`;
  return { code: 'HostPort', detail: port, by };
}

/** Errors that hold whatever the pool, by words that they contain. The first that matches wins. */
const ABOUT_THE_POD: readonly (readonly [sign: string, meaning: Meaning])[] = [
  [
    'Dynamic Resource Allocation requirements',
    { code: 'ResourceClaim', fact: 'The pod has resource claims, and this Karpenter adds no node for such a pod.' },
  ],
  [
    'term with matchFields is not supported',
    {
      code: 'NodeAffinity',
      fact: "The pod's node affinity uses matchFields, and Karpenter adds no node for such a pod.",
    },
  ],
  [
    'configured to not run on a Karpenter',
    { code: 'NodeAffinity', fact: "The pod's node affinity keeps it off Karpenter's nodes." },
  ],
  [
    'immediate volume binding mode must be bound',
    {
      code: 'VolumeUnbound',
      fact: 'A volume claim of the pod must be bound before Karpenter adds a node, and is not.',
    },
  ],
  [
    'unbound pvc must define a storage class',
    { code: 'VolumeUnbound', fact: 'A volume claim of the pod is not bound, and names no storage class.' },
  ],
  [
    'failed to get storage class',
    { code: 'VolumeUnbound', fact: 'A volume claim of the pod names a storage class that Karpenter cannot find.' },
  ],
  [
    'persistentvolumeclaim is being deleted',
    { code: 'VolumeMissing', fact: 'A volume claim of the pod is being deleted.' },
  ],
  [
    'bound to non-existent persistentvolume',
    { code: 'VolumeMissing', fact: 'A volume claim of the pod is bound to a PersistentVolume that does not exist.' },
  ],
];

function meaningForAnyPool(words: string): Meaning | undefined {
  const claim = between(words, 'PersistentVolumeClaim "', '" not found');
  if (claim !== undefined) return podMeaning(`persistentvolumeclaim "${claim}" not found`);
  return ABOUT_THE_POD.find(([sign]) => words.includes(sign))?.[1];
}

function poolMeaning(words: string): Meaning | undefined {
  const taint = afterPrefix(words, 'did not tolerate ');
  if (taint !== undefined) return untolerated(between(taint, '(taint=', ')') ?? taint.replace('=:', ':'));
  const conflict = afterPrefix(words, 'incompatible requirements, ');
  if (conflict !== undefined) return requirements(conflict);
  const volume = afterPrefix(words, 'incompatible volume requirements, ');
  if (volume !== undefined) return volumeRequirements(volume);
  if (words.startsWith('checking host port usage')) return hostPort(words);
  if (words.startsWith('no instance type ')) return instanceTypes(words);
  if (words.startsWith('all available instance types exceed '))
    return { code: 'Other', detail: 'NodePoolLimit', by: 'its limits, which any new node would exceed' };
  if (words.startsWith('node limits have been exhausted'))
    return { code: 'Other', detail: 'NodePoolLimit', by: 'its limit on the number of nodes, which has been reached' };
  if (/minValues (?:requirement|incompatibility)/.test(words))
    return {
      code: 'Other',
      detail: 'MinValues',
      by: 'its minValues, which ask for a wider choice of instance types than is left',
    };
  if (words.includes('compatible reserved offering'))
    return {
      code: 'Other',
      detail: 'ReservationExhausted',
      by: 'its capacity reservations, in which no room could be held for the pod',
    };
  if (words.toLowerCase().startsWith('nodepool requirements filtered out all '))
    return {
      code: 'Other',
      detail: 'NoInstanceType',
      by: 'its own requirements, which no available instance type meets',
    };
  const rule = between(words, 'unsatisfiable topology constraint for ', ', key=');
  const code = TOPOLOGY.get(rule ?? '');
  const [key] = cut(cut(words, ', key=')[1] ?? '', ' ');
  return code && { code, detail: key, by: `a ${rule} rule on ${key}, which no new node would satisfy` };
}

/** From 1.5, an error names its pool only if it is about limits, or lists the pool's requirements. */
export function poolNamedBy(words: string): string | undefined {
  const named = /(?:with (?:nodepool|provisioner)|for (?:nodepool|provisioner):?) "([^"]+)"|NodePool=([^\s,)]+)/.exec(
    words,
  );
  const required = /(?:, requirements=|, |not in )karpenter\.sh\/nodepool In \[([^\s\]]+)\](?! not in)/.exec(words);
  return named?.[1] ?? named?.[2] ?? required?.[1];
}

/** Karpenter's errors, one for each node pool, with "; " between them. */
export function decodeNoNewNode(list: string): DecodedMessage {
  const reasons = withoutEnding(list)
    .split('; ')
    .filter((words) => words !== '')
    .map((words) => {
      const named = words.startsWith('incompatible with ') ? cut(words, '", ')[1] : undefined;
      const error = named?.startsWith('daemonset overhead=') ? cut(named, '}, ')[1] : named;
      const meaning = poolMeaning(error ?? words);
      const aboutPod = meaning ? undefined : meaningForAnyPool(words);
      if (aboutPod) return reasonOf({ words, count: null, meaning: aboutPod }, SOME_GROUPS);
      const pool = poolNamedBy(words);
      const subject = { name: pool === undefined ? 'a node pool' : `the node pool ${pool}`, plural: false };
      return reasonOf(
        { words, count: null, meaning },
        SOME_GROUPS,
        meaning || pool !== undefined ? subject : undefined,
      );
    });
  return decoded({
    author: 'karpenter',
    summary: 'Karpenter is not adding a node for the pod.',
    unit: 'nodeGroup',
    reasons,
    notes:
      reasons.length > 1
        ? [
            'Karpenter reports on every node pool, even those that the pod is not meant for. One pool that fits is enough.',
          ]
        : [],
  });
}

function unplaced(pod: string, error: string): Reason[] {
  const target = afterPrefix(error, 'would schedule against uninitialized ');
  if (target === undefined)
    return decodeNoNewNode(error).reasons.map((reason) => ({ ...reason, text: `For ${pod}: ${reason.text}` }));
  const text = `The pod ${pod} would move to a node that has not finished starting (${target}).`;
  return [{ code: 'Other', count: null, detail: 'Uninitialized', text, clause: error }];
}

/** What follows "not all pods would schedule,": "POD => ERROR " for each of the first few pods. */
export function decodeKeptNode(body: string): DecodedMessage {
  const more = / and (\d{1,9}) other\(s\)/.exec(body);
  const pieces = body.slice(0, more?.index).split(' => ');
  const reasons = pieces.slice(1).flatMap((piece, index) => {
    const error = index === pieces.length - 2 ? piece : piece.slice(0, Math.max(piece.lastIndexOf(' '), 0));
    return unplaced(pieces[index]?.split(' ').at(-1) ?? '', withoutEnding(error));
  });
  return decoded({
    author: 'karpenter',
    summary:
      'Karpenter is keeping a node that it would remove or replace, because some of its pods have nowhere to go.',
    unit: 'nodeGroup',
    reasons,
    notes: more ? [`It leaves out ${counted(Number(more[1]), 'more pod')}.`] : [],
  });
}

/** What follows "Pod should schedule on". */
export function decodeNomination(body: string): DecodedMessage {
  const incoming = withoutEnding(body)
    .split(/[:, ]/)
    .filter((target) => target !== '')
    .map((target): Incoming => {
      const [kind, name] = cut(target, '/');
      return { kind: kind === 'nodeclaim' || kind === 'machine' ? 'nodeClaim' : 'node', name: name ?? kind };
    });
  // A claim whose node has joined is named twice, as "nodeclaim/a, node/b".
  const nodes = incoming.filter(({ kind }) => kind === 'node');
  const targets = (nodes.length > 0 ? nodes : incoming).map(({ kind, name }) =>
    kind === 'node' ? `the node ${name}` : `the node of NodeClaim ${name}`,
  );
  return decoded({
    author: 'karpenter',
    summary: `Karpenter expects the pod to run on ${listed(targets) || 'a node that it does not name'}.`,
    unit: 'nodeGroup',
    incoming,
    notes:
      nodes.length < targets.length
        ? ['A NodeClaim is a request for a machine. If no node joins, look at its conditions.']
        : [],
  });
}
