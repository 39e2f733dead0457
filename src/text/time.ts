// Times are Unix milliseconds, and durations are milliseconds.
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
  d: DAY,
};
const TERM = String.raw`(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h|d)`;

/** Go's durations, plus days. */
export const DURATION_PATTERN = new RegExp(`^(0|(${TERM})+)$`);

export function parseDuration(text: string): number | undefined {
  if (!DURATION_PATTERN.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(new RegExp(TERM, 'g')))
    total += Number(amount) * (UNITS[unit] ?? 0);
  return total;
}

/** The two largest units, as kubectl shows an age: 45s, 3m20s, 2h, 5d4h. */
export function formatDuration(duration: number): string {
  if (duration === Number.POSITIVE_INFINITY) return 'never';
  if (duration > 0 && duration < SECOND) return `${Math.ceil(duration)}ms`;
  const parts = [
    [Math.floor(duration / DAY), 'd'],
    [Math.floor((duration % DAY) / HOUR), 'h'],
    [Math.floor((duration % HOUR) / MINUTE), 'm'],
    [Math.floor((duration % MINUTE) / SECOND), 's'],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return '0s';
  return parts
    .slice(first, first + 2)
    .map(([amount, unit]) => (amount > 0 ? `${amount}${unit}` : ''))
    .join('');
}

/** An age to the millisecond is noise. One that a wrong clock has made negative is none. */
export function wholeSeconds(duration: number): number {
  return Math.max(duration - (duration % SECOND), 0);
}

/** The API's types say Date, but its JSON holds a string. */
export function parseTime(time: Date | string | null | undefined): number | undefined {
  const parsed = time instanceof Date ? time.getTime() : Date.parse(time ?? '');
  return Number.isNaN(parsed) ? undefined : parsed;
}

export function formatTime(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function latest(...times: readonly (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length === 0 ? undefined : Math.max(...known);
}

export function formatAgo(time: number, now: number): string {
  return `${formatDuration(wholeSeconds(now - time))} ago`;
}
