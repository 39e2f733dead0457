// The pod's node selector and node affinity. The cause is InjectedAffinity if admission added the part that fails.

import { memoized } from '../../../api/memoized.ts';
import type { BlockerOf } from '../../../scheduler/plugins.ts';
import { listed } from '../../../text/words.ts';
import type { Facts } from '../../context.ts';
import { remarks } from '../../evidence/evidence.ts';
import { combined } from '../../fixes/remedy.ts';
import { injectorOf } from '../../injection.ts';
import { closestTerm, labelsToMeet, meets, type Requirement, unmetBy } from '../../requirements.ts';
import { expressionPhrase, placePhrase, rulePhrase, sentences } from '../../wording/phrases.ts';
import type { NodeCause } from '../cause.ts';
import { bySpelling, optionsToMeet } from './fixes.ts';
import { describeInjection, needPhrase, summarizeNoMatch } from './summary.ts';

/** Nodes with the same labels share one blocker, so this is worked out for few. */
const detail = memoized((blocker: BlockerOf<'NodeAffinity'>): string => {
  const expressions = closestTerm(blocker.terms)?.requirements.map(({ requirement }) => requirement) ?? [];
  return [...blocker.labels, ...expressions].map(({ key }) => key).join(',');
});

function isInjected(unmet: readonly Requirement[], { injections }: Facts): boolean {
  return unmet.some((requirement) => injectorOf(requirement, injections));
}

export const nodeAffinity: NodeCause<'NodeAffinity'> = {
  detail,
  label: (blocker) => `not matching ${listed(unmetBy(blocker).map(expressionPhrase)) || 'an empty affinity term'}`,
  describe(blocker) {
    const unmet = unmetBy(blocker);
    const rules = listed([...new Set(unmet.map(rulePhrase))]) || 'node affinity';
    return `does not match the pod's ${rules}, which needs ${placePhrase(unmet)}`;
  },
  answer(blocker, candidates) {
    const unmet = unmetBy(blocker);
    return {
      type: 'no-match',
      cause: (facts) => (isInjected(unmet, facts) ? 'InjectedAffinity' : 'NodeAffinity'),
      summary: (facts) => summarizeNoMatch(facts, candidates.first, unmet),
      concealed: (facts) =>
        sentences(
          "No node matches the pod's node selector and node affinity.",
          isInjected(unmet, facts) && 'The requirement that fails was added to the pod when it was admitted.',
        ),
      essence: () => unmet.map(({ key }) => key),
      targets: () => bySpelling(candidates, unmet),
    };
  },
  // An addition that narrows the choice of nodes, even where it is not the cause.
  evidence(facts) {
    if (facts.finding.cause(facts) === 'InjectedAffinity') return [];
    return facts.injections
      .filter(({ requirement }) => facts.fit.nodes.someNode((node) => !meets(node, requirement)))
      .flatMap(({ requirement, by }) => remarks('Pod', describeInjection(facts, by, needPhrase(requirement))));
  },
  shortfall: ({ labels, terms }) => labels.length + (closestTerm(terms)?.requirements.length ?? 0),
  options: (blocker, node, facts) => combined(unmetBy(blocker).map((one) => optionsToMeet(one, node, facts))),
  wantsNewNode: (blocker, facts) => !isInjected(unmetBy(blocker), facts),
  labelsForNewNode: (blocker) => labelsToMeet(unmetBy(blocker)),
};
