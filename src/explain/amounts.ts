// Amounts, in the scheduler's units, as people read them and as a patch spells them.
import { MEBIBYTE } from '../api/quantity.ts';

const BINARY_UNITS = [
  ['Ti', 2 ** 40],
  ['Gi', 2 ** 30],
  ['Mi', 2 ** 20],
  ['Ki', 2 ** 10],
] as const;
/** What is cut to less than this share of its request would no longer do its work. */
export const SMALLEST_SHARE = 0.25;

export const isHugePages = (resource: string): boolean => resource.startsWith('hugepages-');

export function isBytes(resource: string): boolean {
  return ['memory', 'ephemeral-storage', 'storage'].includes(resource) || isHugePages(resource);
}

/** Exact, and valid in a manifest. */
export function toQuantity(resource: string, amount: number): string {
  if (resource === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  const unit = isBytes(resource) && amount > 0 ? BINARY_UNITS.find(([, size]) => amount % size === 0) : undefined;
  return unit ? `${amount / unit[1]}${unit[0]}` : String(amount);
}

/** To two decimals at most. Pass `Math.floor` for free room, so that it never looks like enough when it is not. */
export function formatAmount(resource: string, amount: number, round = Math.round): string {
  const unit = isBytes(resource) ? BINARY_UNITS.find(([, size]) => amount >= size) : undefined;
  if (!unit) return toQuantity(resource, amount);
  const scale = amount / unit[1] >= 100 ? 1 : 100;
  return `${round((amount / unit[1]) * scale) / scale}${unit[0]}`;
}

/** The largest figure up to `amount` that a person would write in a manifest. */
export function roundedDown(resource: string, amount: number): number {
  const step = resource === 'cpu' ? 10 : isBytes(resource) ? MEBIBYTE : 1;
  return amount < step ? amount : amount - (amount % step);
}
