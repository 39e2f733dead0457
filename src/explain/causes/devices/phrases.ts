// Claims, requests and devices in words.

import type { Ask } from '../../../api/devices.ts';
import type { ResourceClaim } from '../../../resources/resource-claim.ts';
import type { Attribute } from '../../../resources/resource-slice.ts';
import type { Offer } from '../../../scheduler/devices/inventory.ts';
import type { ClaimName } from '../../../scheduler/devices/pod-claims.ts';
import { counted, listed, truncated } from '../../../text/words.ts';
import { termRequirements } from '../../requirements.ts';
import { numeral, placePhrase } from '../../wording/phrases.ts';

/** Follows "the pod's". */
export function claimPhrase({ name, template, isImplied }: ClaimName): string {
  if (isImplied) return `request for ${name}`;
  return `claim ${name}${template ? ` (from template ${template})` : ''}`;
}

/** Where its owner wrote it down. */
export function sourcePhrase({ name, template }: ClaimName): string {
  return template ? `ResourceClaimTemplate ${template}` : `ResourceClaim ${name}`;
}

export function askPhrase({ count, className }: Ask): string {
  const devices = count === 'all' ? 'all the devices' : count === 1 ? 'a device' : counted(count, 'device');
  return `${devices} of class ${className}`;
}

export function pinPhrase(claim: ResourceClaim | undefined): string {
  const terms = claim?.allocation?.terms;
  return terms ? `a node with ${placePhrase(terms.flatMap(termRequirements))}` : 'another node';
}

export function celPhrase(expression: string): string {
  return `\`${truncated(expression.trim().replace(/\s+/g, ' '), 200)}\``;
}

/** "8 match, and 1 is free" */
export function figuresPhrase(matching: number, free: number): string {
  return `${counted(matching, 'matches', 'match')}, and ${free === 0 ? 'none' : numeral(free)} ${free > 1 ? 'are' : 'is'} free`;
}

function textOf(value: Attribute): string {
  return typeof value === 'object' ? (value?.version ?? 'a list') : String(value);
}

/** By name without its domain, the values that the devices have, attributes and capacities alike. */
export function valuesIn(offers: Iterable<Offer>): Map<string, Set<string>> {
  const values = new Map<string, Set<string>>();
  for (const { device } of offers)
    for (const [key, value] of [...Object.entries(device.attributes), ...Object.entries(device.traits.capacity)]) {
      const name = key.slice(key.indexOf('/') + 1);
      values.set(name, (values.get(name) ?? new Set()).add(textOf(value)));
    }
  return values;
}

/** What the devices have under the names that a selector reads: "model=t4 or l4, and memory=16Gi". */
export function valuesPhrase(expression: string, offers: Iterable<Offer>): string | undefined {
  // A domain, as in attributes["gpu.example.com"], holds no name.
  const words = new Set(expression.replace(/["'][\w-]+\.[\w.-]+["']|device\.driver/g, '').split(/\W+/));
  const read = [...valuesIn(offers)].filter(([name]) => words.has(name));
  const phrases = read.map(([name, values]) => `${name}=${listed([...values].sort(), 3, 'or')}`);
  return phrases.slice(0, 4).join(', and ') || undefined;
}
