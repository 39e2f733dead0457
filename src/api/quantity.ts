import { InputError } from '../text/input-error.ts';

export const MEBIBYTE = 2 ** 20;
export const GIBIBYTE = 2 ** 30;

const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_EXPONENTS: Readonly<Record<string, number>> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
/** The API server takes any. Past this one all are alike, and sums stay quick. */
const LARGEST_EXPONENT = 200;
/** The scheduler counts in 64 bits. */
const LARGEST_AMOUNT = 2 ** 63;
const BINARY_SUFFIXES = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

function dividedRoundingUp(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor + (dividend % divisor > 0n ? 1n : 0n);
}

export function isQuantity(text: string): boolean {
  return QUANTITY.test(text.trim());
}

/** A quantity in billionths, which is the API's own precision, so that sums are exact. */
export function parseNanos(quantity: string | number): bigint {
  const [, sign, whole = '', fraction = '', suffix = '', exponent] = QUANTITY.exec(String(quantity).trim()) ?? [];
  if (whole + fraction === '') throw new InputError(`"${quantity}" is not a quantity such as 500m, 2 or 4Gi`);
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(suffix) + 1);
  const stated = exponent === undefined ? (DECIMAL_EXPONENTS[suffix] ?? 0) : Number(exponent);
  const power = 9 - fraction.length + Math.min(Math.max(stated, -LARGEST_EXPONENT), LARGEST_EXPONENT);
  const nanos = power >= 0 ? digits * 10n ** BigInt(power) : dividedRoundingUp(digits, 10n ** BigInt(-power));
  return sign === '-' ? -nanos : nanos;
}

/** The scheduler's unit: millicores for cpu and whole units for all else, rounded up. */
export function toAmount(resource: string, nanos: bigint): number {
  return Math.min(Number(dividedRoundingUp(nanos, resource === 'cpu' ? 1_000_000n : 1_000_000_000n)), LARGEST_AMOUNT);
}

export function parseAmount(resource: string, quantity: string | number): number {
  return toAmount(resource, parseNanos(quantity));
}

/** Resource name to amount, in the scheduler's units. */
export type Amounts = Readonly<Record<string, number>>;

export function parseAmounts(quantities: Readonly<Record<string, string | number>> = {}): Amounts {
  return Object.fromEntries(Object.entries(quantities).map(([name, value]) => [name, parseAmount(name, value)]));
}
