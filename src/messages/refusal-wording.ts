// A refusal to create a pod, in plain words.
import { listed, quotation, truncated } from '../text/words.ts';
import { type DecodedMessage, decoded } from './message.ts';
import { type LimitBreach, parseRefusal, type Refusal, refusedResource } from './refused-creation.ts';
import { withoutEnding } from './scan.ts';

const NOUNS = new Map([
  ['persistentvolumeclaims', 'claim'],
  ['replicasets', 'ReplicaSet'],
  ['jobs', 'Job'],
]);

function breachPhrase({ bound, resource, per, allowed, field, asked }: LimitBreach): string {
  const each = per === 'PersistentVolumeClaim' ? 'claim' : per.toLowerCase();
  if (bound === 'maxLimitRequestRatio')
    return `a ${each}'s ${resource} limit may be at most ${allowed} times its request, and ${asked ? `it is ${asked} times that` : 'one of the two is not set'}`;
  const found = asked === undefined ? `it sets no ${field}` : `its ${field} is ${asked}`;
  return `a ${each} ${bound === 'max' ? 'may have at most' : 'must have at least'} ${allowed} of ${resource}, and ${found}`;
}

/** Requests and limits, as "cpu and memory requests". */
export function unspecifiedPhrase(resources: readonly string[]): string {
  const phrase = (field: string, keys: readonly string[]): string[] =>
    keys.length > 0 ? [`${listed(keys.map((key) => key.replace(/^(requests|limits)\./, '')))} ${field}`] : [];
  const limits = resources.filter((key) => key.startsWith('limits.'));
  const requests = resources.filter((key) => !limits.includes(key));
  return [...phrase('requests', requests), ...phrase('limits', limits)].join(', and ');
}

export function isCertificateFault(words: string): boolean {
  return words.includes('x509:');
}

/** `noun` is what was refused. */
export function describeRefusal(refusal: Refusal, noun = 'pod'): string {
  switch (refusal.type) {
    case 'quota': {
      const { quota, requested, used, limited } = refusal;
      const each = Object.keys(requested).map(
        (key) => `${key} has ${used[key]} of ${limited[key]} used, and the ${noun} asks for ${requested[key]}`,
      );
      return `Quota ${quota} has no room for another ${noun}: ${each.join('; ')}.`;
    }
    case 'quota-unspecified': {
      const containers = [...new Set(refusal.missing.flatMap((one) => one.containers))];
      const lacking = containers.length > 0 ? listed(containers) : 'one or more';
      const wanted = unspecifiedPhrase(refusal.missing.map(({ resource }) => resource));
      return `Quota ${refusal.quota} needs ${wanted} on every container, and they are missing from ${lacking}.`;
    }
    case 'quota-unknown':
      return `Quota ${refusal.quota} has not been added up yet, and lets nothing in until it has.`;
    case 'quota-scope':
      return `The cluster allows such a pod only in a namespace with a quota for its scope, and there is none: ${refusal.scopes.replace(/[{}]/g, '')}.`;
    case 'limit-range':
      return `The namespace's LimitRange refuses the ${noun}: ${[...new Set(refusal.breaches.map(breachPhrase))].join('; ')}.`;
    case 'request-above-limit':
      return `A container requests ${refusal.request} of ${refusal.resource}, which is above its limit${refusal.limit ? ` of ${refusal.limit}` : ''}. A container that sets no limit gets the default of the namespace's LimitRange.`;
    case 'pod-security':
      return `The namespace enforces the Pod Security level ${refusal.level}, which the pod breaks: ${truncated(withoutEnding(refusal.violations), 900)}.`;
    case 'scc':
      return refusal.violations.length > 0
        ? `No SCC that the pod's ServiceAccount may use allows the pod: ${quotation(refusal.violations.join('; '), 600)}.`
        : "The pod's ServiceAccount may use no SCC that allows the pod.";
    case 'missing':
      return `The pod names the ${refusal.kind} ${refusal.name}, which does not exist.`;
    case 'denied':
      return `The admission ${refusal.by} ${refusal.name} denies the ${noun}: ${quotation(refusal.words, 400)}.`;
    case 'webhook-down':
      return `The admission webhook ${refusal.name} ${isCertificateFault(refusal.words) ? 'has a certificate that is not trusted' : 'does not answer'}, and no ${noun} is let in without it: ${quotation(refusal.words, 400)}.`;
    case 'namespace-terminating':
      return 'The namespace is being deleted.';
    case 'other':
      return `The ${noun} is refused: ${quotation(refusal.words, 400)}.`;
  }
}

export function refusedNoun(message: string): string {
  return NOUNS.get(refusedResource(message)) ?? 'pod';
}

export function decodeRefusedCreation(body: string, opening: string): DecodedMessage {
  const words = `${opening} ${body}`.trim();
  const [refusal, noun] = [parseRefusal(words), refusedNoun(words)];
  const detail = 'quota' in refusal ? refusal.quota : 'name' in refusal ? refusal.name : null;
  const code = refusal.type === 'other' ? 'Other' : 'CreationRefused';
  return decoded({
    author: 'controller',
    summary: `The API server refused to create the ${noun}, so no scheduler has seen it.`,
    reasons: [{ code, count: null, detail, text: describeRefusal(refusal, noun), clause: withoutEnding(body) }],
  });
}
