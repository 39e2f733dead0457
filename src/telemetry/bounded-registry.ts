// Every series leaves the process through here, so no metric can carry raw text from a cluster, or grow without end.
import { setImmediate } from 'node:timers/promises';
import { type Metric, Registry } from 'prom-client';
import { asLabels } from '../text/label-value.ts';

type Labels = Readonly<Record<string, string>>;

interface Series {
  /** Of a histogram's parts. */
  readonly metricName?: string;
  readonly labels: Labels;
  readonly value: number;
}

/** All that the registry needs of a metric. */
export interface Source {
  readonly name: string;
  get(): Promise<{ readonly name: string; readonly help: string; readonly type: string; readonly values: Series[] }>;
}

const MAX_SERIES = 2000;
/** Three taints on each node of the largest cluster that Kubernetes supports. */
const MAX_NODE_SERIES = 15_000;
const MAX_OVERFLOW_SERIES = 200;
/** Several metrics each take a look at every node or stuck pod, and together they would stall the event loop. */
const LONGEST_TURN = 20;
const OTHER = '(other)';
/** Their values are the program's own few words, so sums by them can stay true past the cap. */
const CLASSES = ['bound', 'cause', 'le', 'reason', 'result', 'state', 'verdict'];

/** How many series of one metric, or alerts of one name, may have labels of these names. */
export function capFor(labels: Labels): number {
  return 'node' in labels ? MAX_NODE_SERIES : MAX_SERIES;
}

/** The same for the same labels in any order. */
export function keyOfLabels(labels: Labels): string {
  return JSON.stringify(labels, Object.keys(labels).sort());
}

function folded(labels: Labels, kept: readonly string[]): Labels {
  return Object.fromEntries(Object.entries(labels).map(([name, value]) => [name, kept.includes(name) ? value : OTHER]));
}

/** Series past the cap lose their labels. Those that then read alike are joined, since a scrape may hold no duplicate. */
function bounded(all: readonly Series[], join: (left: number, right: number) => number): Series[] {
  const kept = new Map<string, Series>();
  for (const { metricName, labels: raw, value } of all) {
    const keyOf = (labels: Labels): string => `${metricName}${keyOfLabels(labels)}`;
    const fits = (labels: Labels, cap: number): boolean => kept.size < cap || kept.has(keyOf(labels));
    let labels = asLabels(raw);
    if (!fits(labels, capFor(raw))) labels = folded(labels, CLASSES);
    if (!fits(labels, capFor(raw) + MAX_OVERFLOW_SERIES)) labels = folded(labels, []);
    const key = keyOf(labels);
    const twin = kept.get(key);
    kept.set(key, { metricName, labels, value: twin ? join(twin.value, value) : value });
  }
  return [...kept.values()];
}

export class BoundedRegistry extends Registry {
  add(source: Source): void {
    this.registerMetric(source as unknown as Metric);
  }

  override async metrics(): Promise<string> {
    const exposed = new Registry();
    let turnEndsAt = performance.now() + LONGEST_TURN;
    for (const source of this.getMetricsAsArray() as unknown as Source[]) {
      const metric = await source.get();
      // Counts add up, but ages do not.
      const isAge = metric.type === 'gauge' && metric.name.endsWith('_seconds');
      const values = bounded(metric.values, isAge ? Math.max : (left, right) => left + right);
      exposed.registerMetric({ name: source.name, get: async () => ({ ...metric, values }) } as unknown as Metric);
      if (performance.now() < turnEndsAt) continue;
      await setImmediate();
      turnEndsAt = performance.now() + LONGEST_TURN;
    }
    return exposed.metrics();
  }
}
