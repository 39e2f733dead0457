// A pod that should have gone long ago still holds what this one needs. Waiting will not end that.

import { qualifiedName } from '../../api/identity.ts';
import type { Pod, UnscheduledPod } from '../../resources/pod.ts';
import { holderOf } from '../../scheduler/departures.ts';
import { formatTime } from '../../text/time.ts';
import { capitalized, counted, listed } from '../../text/words.ts';
import type { DiagnosisContext, Facts } from '../context.ts';
import { type Evidence, remarks } from '../evidence/evidence.ts';
import type { Fit } from '../fit.ts';
import { asRemedy } from '../fixes/advice.ts';
import type { Fix, Remedy } from '../fixes/remedy.ts';
import { fixOf } from '../fixes/remedy.ts';
import { type AwaitedRoom, awaitedRoom } from '../leavers.ts';
import {
  FORCING_RISK,
  forceDeletion,
  hindranceOf,
  latenessOf,
  lookInto,
  type Mention,
  whyOverdue,
} from '../overdue-pod.ts';
import { nodePhrase, podPhrase, sentences } from '../wording/phrases.ts';
import type { NodeFinding, Wording } from './cause.ts';
import { wordingOf } from './index.ts';
import { nominationOf } from './nominated.ts';

const MAX_SHOWN = 5;

function mentionOf(leaver: Pod, wording: Wording): Mention {
  const isUnnamed = wording.discreet && leaver.namespace !== wording.pod.namespace;
  return { who: podPhrase(leaver, wording), isUnnamed };
}

function summary({ node, overdue, isTooLittle }: AwaitedRoom, leaver: Pod, wording: Wording): string {
  const { context, nominatedNode } = wording;
  const who = `${capitalized(podPhrase(leaver, wording))} on ${nodePhrase(leaver.nodeName ?? '')}`;
  const isSeveral = overdue.length > 1;
  const gone = `once ${isSeveral ? 'they have' : 'it has'} gone`;
  return sentences(
    `${who} is at least ${latenessOf(leaver, context.now)} past its grace period, and is still terminating.`,
    whyOverdue(leaver, mentionOf(leaver, wording), context.view),
    isSeveral && `${counted(overdue.length - 1, 'more pod is', 'more pods are')} overdue too.`,
    nominatedNode === undefined
      ? `This pod fits on ${node.name} ${gone}.`
      : `Preemption has nominated this pod for ${node.name}, where it ${isTooLittle ? 'will need more room even' : 'fits'} ${gone}. The scheduler evicts nothing else while a victim is there.`,
  );
}

function force({ node, leavers, overdue, isTooLittle }: AwaitedRoom, wording: Wording): Fix {
  const names = listed([...new Set(overdue.map((one) => podPhrase(one, wording)))]);
  const remedy: Remedy = { ...asRemedy(forceDeletion(overdue, names)), type: 'force-delete', discreet: false, leavers };
  return { node: isTooLittle ? undefined : node, remedies: [remedy], sequel: `${FORCING_RISK}.` };
}

function evidence({ overdue }: AwaitedRoom, { context: { now } }: Facts): Evidence[] {
  const lines = overdue.slice(0, MAX_SHOWN).map((one) => {
    const finalizers = one.finalizers ? ` Finalizers: ${listed(one.finalizers)}.` : '';
    return `${qualifiedName(one)} on ${one.nodeName} is ${latenessOf(one, now)} past its grace period, which ended at ${formatTime(one.deletionAt ?? 0)}.${finalizers}`;
  });
  return remarks('Overdue', ...lines);
}

export function overdueLeaver(pod: UnscheduledPod, fit: Fit, context: DiagnosisContext): NodeFinding | undefined {
  const room = awaitedRoom(pod, fit, context, nominationOf(pod, fit, context));
  const [leaver] = room?.overdue ?? [];
  if (!room || !leaver) return undefined;
  const candidates = fit.nodes.whereNode((node) => node === room.node);
  const { blockers } = candidates.first;
  const blocker = blockers.find((one) => holderOf(one) === leaver) ?? blockers[0];
  if (!blocker) return undefined;
  return {
    type: 'blocked',
    candidates,
    blocker,
    isMendable: true,
    outranksNomination: true,
    cause: () => blocker.code,
    essence: () => ['overdue', hindranceOf(leaver, context.view)],
    summary: (wording) => summary(room, leaver, wording),
    concealed: () => 'The pod waits for another to finish terminating, and that one is long past its grace period.',
    evidence: (wording) => evidence(room, wording),
    fixes(facts) {
      const wording = wordingOf(facts, true);
      const advice = lookInto(leaver, mentionOf(leaver, wording), context.view);
      const remedy: Remedy = { ...asRemedy(advice), type: 'end-leaver', discreet: false };
      return [fixOf(remedy), force(room, wording)];
    },
  };
}
