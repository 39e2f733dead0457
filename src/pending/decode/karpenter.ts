import { listed } from '../../text/words.ts';
import { type DecodedMessage, decoded, type Incoming } from './message.ts';
import { cut, withoutEnding } from './scan.ts';

/** What follows "Pod should schedule on". */
export function decodeNomination(body: string): DecodedMessage {
  const incoming = withoutEnding(body)
    .split(/[:, ]/)
    .filter((target) => target !== '')
    .map((target): Incoming => {
      const [kind, name] = cut(target, '/');
      return { kind: kind === 'nodeclaim' || kind === 'machine' ? 'nodeClaim' : 'node', name: name ?? kind };
    });
  const targets = incoming.map(({ kind, name }) =>
    kind === 'node' ? `the node ${name}` : `the node of NodeClaim ${name}`,
  );
  return decoded({
    author: 'karpenter',
    summary: `Karpenter expects the pod to run on ${listed(targets)}.`,
    unit: 'nodeGroup',
    incoming,
  });
}
