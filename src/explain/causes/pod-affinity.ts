// The pod's affinity and anti-affinity to other pods, and theirs to it.

import { isDeepStrictEqual } from 'node:util';
import type { V1PodAffinityTerm } from '@kubernetes/client-node';
import { PREFERRED, REQUIRED } from '../../api/schema/pod-spec.ts';
import { matchesSelector } from '../../api/selectors.ts';
import type { Pod } from '../../resources/pod.ts';
import { capitalized } from '../../text/words.ts';
import { replaceAt } from '../fixes/json-patch.ts';
import type { Remedy } from '../fixes/remedy.ts';
import { lacksPlace, replaceOldPod, rolloutNote } from '../rollout.ts';
import { domainPhrase, labelPhrase, podPhrase, selectorPhrase, sentences } from '../wording/phrases.ts';
import type { NodeCause } from './cause.ts';
import { tooFewDomains } from './too-few-domains.ts';

type Rule = 'podAffinity' | 'podAntiAffinity';

const AVOIDED = "which the pod's anti-affinity avoids";

function isMutual(term: V1PodAffinityTerm, other: Pod, pod: Pod): boolean {
  const isShared = pod.footprint.antiAffinity.some((own) => isDeepStrictEqual(own, term));
  return isShared && pod.namespace === other.namespace && matchesSelector(term.labelSelector, other.labels);
}

function nearPhrase({ topologyKey }: V1PodAffinityTerm, domain: string): string {
  return /hostname$/.test(topologyKey) ? 'runs' : `shares ${labelPhrase(topologyKey, domain)} with`;
}

function sharePhrase({ topologyKey, labelSelector }: V1PodAffinityTerm): string {
  return `share a ${domainPhrase(topologyKey)} with a pod that matches ${selectorPhrase(labelSelector)}`;
}

function soften(rule: Rule, { topologyKey: key }: V1PodAffinityTerm): Remedy {
  return {
    type: 'soften-affinity',
    aim: 'change-intent',
    subject: [rule, key],
    text: `turn the required ${rule} over ${key} into a preference`,
    patchSpec(spec) {
      const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = spec.affinity?.[rule] ?? {};
      const softened = required.filter(({ topologyKey }) => topologyKey === key);
      if (softened.length === 0) return [];
      const kept = required.filter((term) => !softened.includes(term));
      const preferences = [...preferred, ...softened.map((podAffinityTerm) => ({ weight: 100, podAffinityTerm }))];
      return [
        replaceAt(['affinity', rule], { ...(kept.length > 0 && { [REQUIRED]: kept }), [PREFERRED]: preferences }),
      ];
    },
  };
}

export const podAffinity: NodeCause<'PodAffinity'> = {
  detail: ({ term }) => term.topologyKey,
  label: ({ term }) => `not near a pod that matches ${selectorPhrase(term.labelSelector)}`,
  describe({ awaited, domain, term }, wording) {
    if (awaited) return `is still waiting for ${podPhrase(awaited, wording)}, which the pod must be near`;
    return domain === undefined
      ? `lacks the label ${term.topologyKey}, which the pod's affinity goes by`
      : `has no pod that matches ${selectorPhrase(term.labelSelector)} in the same ${domainPhrase(term.topologyKey)}`;
  },
  summary({ term, domain, matching }, { those }) {
    const rule = `The pod must ${sharePhrase(term)}`;
    if (domain === undefined)
      return `${rule}, but the label ${term.topologyKey} is missing from some nodes. That rules out ${those}.`;
    if (matching > 0) return `${rule}. That rules out ${those}.`;
    const scope =
      term.namespaces?.length || term.namespaceSelector ? 'the namespaces that it searches' : 'its namespace';
    return `${rule}, and no scheduled pod in ${scope} meets its affinity.`;
  },
  concealed: () => "the pod's affinity to other pods is not met",
  tiesToPlace: true,
  options: ({ term }) => [soften('podAffinity', term)],
};

export const podAntiAffinity: NodeCause<'PodAntiAffinity'> = {
  detail: ({ term }) => term.topologyKey,
  label: () => 'near a pod that this one avoids',
  describe: ({ term, domain, other }, wording) =>
    `${nearPhrase(term, domain)} ${podPhrase(other, wording)}, ${AVOIDED}`,
  summary: ({ term, other }, wording) =>
    sentences(
      `The pod may not ${sharePhrase(term)}.`,
      `That rules out ${wording.those}: ${other.nodeName ?? wording.name} has ${podPhrase(other, wording)}${wording.affected.size > 1 ? ', for one' : ''}.`,
      rolloutNote(wording, other),
    ),
  // Anti-affinity is mutual between the pods of one workload, and saying so twice helps nobody.
  implies: 'ExistingPodAntiAffinity',
  concealed: () => "the pod's anti-affinity is not met",
  options: ({ term, other }, node, facts) => [replaceOldPod(facts, node, other), soften('podAntiAffinity', term)],
  wantsNewNode: ({ other }, facts) => lacksPlace(facts, other),
  advice: tooFewDomains,
};

export const existingPodAntiAffinity: NodeCause<'ExistingPodAntiAffinity'> = {
  detail: ({ term }) => term.topologyKey,
  label: () => 'near a pod that avoids this one',
  // A mutual rule gets the words of the pod's own, so that a list of clauses holds it once.
  describe: ({ term, domain, other }, wording) =>
    `${nearPhrase(term, domain)} ${podPhrase(other, wording)}, ${isMutual(term, other, wording.pod) ? AVOIDED : 'whose anti-affinity keeps this pod away'}`,
  summary: ({ term, other }, wording) =>
    sentences(
      `${capitalized(podPhrase(other, wording))} has an anti-affinity that keeps this pod out of its ${domainPhrase(term.topologyKey)}.`,
      `Such rules shut the pod out of ${wording.those}.`,
      rolloutNote(wording, other),
    ),
  concealed: () => "another pod's anti-affinity keeps it away",
  options: ({ other }, node, facts) => [replaceOldPod(facts, node, other)],
};
