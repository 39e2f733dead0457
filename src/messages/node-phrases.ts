// The clauses with fixed words: today's, those of earlier releases, and the predicate names that came before prose.
import { CLAIM_PHRASES } from './claim-phrases.ts';
import type { Meaning, Phrase } from './meaning.ts';

const PHRASES: readonly Phrase[] = [
  {
    code: 'NodeUnschedulable',
    by: 'a cordon (marked unschedulable)',
    prose: ['were unschedulable'],
    predicates: ['NodeUnschedulable'],
  },
  {
    code: 'NodeName',
    by: "the pod's spec.nodeName, which names another node",
    prose: ["didn't match the requested node name", "didn't match the requested hostname"],
    predicates: ['HostName', 'PodFitsHost'],
  },
  {
    code: 'UntoleratedTaint',
    by: 'a taint that the pod does not tolerate; the message does not say which',
    prose: ['had untolerated taint(s)', "had taints that the pod didn't tolerate"],
    predicates: ['PodToleratesNodeTaints'],
  },
  {
    code: 'NodeAffinity',
    by: "the pod's node selector or required node affinity",
    prose: [
      "didn't match Pod's node affinity/selector",
      "didn't match Pod's node affinity",
      "didn't match node selector",
    ],
    predicates: ['MatchNodeSelector'],
  },
  {
    code: 'NodeAffinity',
    by: "the node affinity that the scheduler's profile adds to every pod",
    prose: ["didn't match scheduler-enforced node affinity"],
  },
  {
    code: 'HostPort',
    by: 'a host port that the pod needs and another pod already holds',
    prose: ["didn't have free ports for the requested pod ports"],
    predicates: ['PodFitsHostPorts', 'PodFitsPorts'],
  },
  {
    code: 'TooManyPods',
    by: 'the limit on pods per node',
    prose: ['Too many pods', 'pod number exceeded'],
    predicates: ['PodExceedsMaxPodNumber'],
  },
  {
    code: 'TopologySpread',
    by: 'a topology spread constraint: placing the pod there would exceed its maxSkew',
    prose: ["didn't match pod topology spread constraints"],
    predicates: ['EvenPodsSpreadNotMatch'],
  },
  {
    code: 'TopologySpreadMissingLabel',
    by: 'a missing node label, which a topology spread constraint uses as its topologyKey',
    prose: ["didn't match pod topology spread constraints (missing required label)"],
  },
  {
    code: 'PodAffinity',
    by: "the pod's affinity: the pods that it must run near are not there",
    prose: ["didn't match pod affinity rules"],
    predicates: ['PodAffinityRulesNotMatch'],
  },
  {
    code: 'PodAffinity',
    detail: 'affinity or anti-affinity',
    by: "pod affinity or anti-affinity, the pod's own or another pod's; this clause does not say which",
    prose: ["didn't match pod affinity/anti-affinity", "didn't match pod affinity/anti-affinity rules"],
    predicates: ['MatchInterPodAffinity'],
  },
  {
    code: 'PodAntiAffinity',
    by: "the pod's anti-affinity: a pod that it must keep away from is already there or nearby",
    prose: ["didn't match pod anti-affinity rules"],
    predicates: ['PodAntiAffinityRulesNotMatch'],
  },
  {
    code: 'ExistingPodAntiAffinity',
    by: "another pod's anti-affinity, which keeps this pod away",
    prose: ["didn't satisfy existing pods anti-affinity rules"],
    predicates: ['ExistingPodsAntiAffinityRulesNotMatch'],
  },
  ...CLAIM_PHRASES,
  { code: 'NodeNotReady', by: 'not being Ready', prose: ['were not ready'], predicates: ['NodeNotReady'] },
  {
    code: 'NodeNotReady',
    detail: 'network',
    by: 'an unavailable node network',
    prose: ['had unavailable network'],
    predicates: ['NodeNetworkUnavailable'],
  },
  {
    code: 'NodeNotReady',
    by: 'being in an unknown condition',
    prose: ['had unknown conditions'],
    predicates: ['NodeUnknownCondition'],
  },
  {
    code: 'NodePressure',
    detail: 'memory',
    by: 'memory pressure',
    prose: ['had memory pressure'],
    predicates: ['NodeUnderMemoryPressure', 'CheckNodeMemoryPressure'],
  },
  {
    code: 'NodePressure',
    detail: 'disk',
    by: 'disk pressure',
    prose: ['had disk pressure'],
    predicates: ['NodeUnderDiskPressure'],
  },
  {
    code: 'NodePressure',
    detail: 'disk',
    by: 'a full disk',
    prose: ['were out of disk space'],
    predicates: ['NodeOutOfDisk'],
  },
  {
    code: 'NodePressure',
    detail: 'pid',
    by: 'a shortage of process IDs',
    prose: ['had pid pressure'],
    predicates: ['NodeUnderPIDPressure'],
  },
  {
    code: 'Other',
    detail: 'NodeLabel',
    by: "a rule on node labels in the scheduler's own policy",
    prose: ["didn't have the requested labels"],
    predicates: ['CheckNodeLabelPresence'],
  },
  {
    code: 'Other',
    detail: 'ServiceAffinity',
    by: "the scheduler's service affinity policy, which keeps a Service's pods on nodes with the same labels",
    prose: ["didn't match service affinity"],
    predicates: ['CheckServiceAffinity'],
  },
  {
    code: 'Other',
    detail: 'NodeDeclaredFeatures',
    by: 'the lack of a node feature that the pod needs',
    prose: ["didn't match Pod's required features"],
  },
  {
    code: 'InsufficientResource',
    by: "too little of some unreserved resource for the pod's request",
    prose: ['resource fit failed'],
  },
];

const BY_WORDS = new Map(
  PHRASES.flatMap(({ prose, predicates = [], ...meaning }) =>
    [...prose, ...predicates].map((words): [string, Meaning] => [words, meaning]),
  ),
);

export function nodeMeaning(words: string): Meaning | undefined {
  return BY_WORDS.get(words);
}

export function isPredicateName(words: string): boolean {
  return PHRASES.some(({ predicates }) => predicates?.includes(words));
}
