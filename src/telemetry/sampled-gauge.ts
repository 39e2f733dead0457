import type { BoundedRegistry } from './bounded-registry.ts';

export type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

export type AddGauge = (name: string, help: string, samples: () => readonly Sample[]) => void;

/**
 * Gauges that are read from current state at each scrape, so that a series ends when its object does.
 * They are not prom-client's, which takes two sets of labels for one if they read alike when joined by commas.
 */
export function sampledGauges(registry: BoundedRegistry): AddGauge {
  return (name, help, samples) =>
    registry.add({
      name,
      get: async () => ({ name, help, type: 'gauge', values: samples().map(([labels, value]) => ({ labels, value })) }),
    });
}
