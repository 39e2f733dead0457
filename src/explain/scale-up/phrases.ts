// What the answers about both autoscalers are worded with.

import type { NodeGroup } from '../../groups/group.ts';
import { formatTime } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import { numeral } from '../wording/phrases.ts';

/** To the minute, so that pods which were asked for together share their words. */
export function timePhrase(time: number): string {
  return `${formatTime(time).slice(0, 16).replace('T', ' ')} UTC`;
}

export function groupNames(
  items: readonly { readonly group: NodeGroup }[],
  most?: number,
  conjunction?: string,
): string {
  const names = items.map(({ group }) => group.name);
  return listed(names, most, conjunction);
}

/** A cloud's error without the wrappers of the calls that it came through, which can fill all the room of a quote. */
export function gistOf(error: string): string {
  const [, code, message] = /\bcode"?[:=] ?"([^"]+)"[\s,]*"?message"?[:=] ?"([^"]+)/i.exec(error) ?? [];
  if (message) return `${code}: ${message}`;
  return error.replace(/^(failed to increase node group size: )?(rpc error: code = \w+ desc = )?/, '');
}

/** "The 28 waiting pods need 7 more nodes", with no full stop. */
export function needPhrase(pods: number, nodes: number, isExact: boolean): string {
  const more = `${isExact ? '' : 'about '}${counted(nodes, 'more node')}`;
  return pods === 1 ? `The pod needs ${more}` : `The ${numeral(pods)} waiting pods need ${more}`;
}
