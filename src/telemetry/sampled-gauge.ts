import { Gauge, type Registry } from 'prom-client';

export type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

export interface GaugeDefinition {
  readonly name: string;
  readonly help: string;
  readonly labelNames?: readonly string[];
}

/** A gauge that is read from current state at each scrape, so that a series ends when its object does. */
export function sampledGauge(registry: Registry, definition: GaugeDefinition, samples: () => Iterable<Sample>): void {
  new Gauge({
    ...definition,
    registers: [registry],
    collect(): void {
      this.reset();
      // With no labels, a reset leaves a zero behind, and zero would be a claim.
      if (!definition.labelNames) this.remove();
      for (const [labels, value] of samples()) this.inc(labels, value);
    },
  });
}
