// The metrics that any Kubernetes controller has, under the names that dashboards expect.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Counter, exponentialBuckets, Gauge, Histogram, type Registry } from 'prom-client';
import type { QueueObserver } from '../kube/work-queue.ts';
import type { BoundedRegistry } from './bounded-registry.ts';
import { sampledGauges } from './sampled-gauge.ts';

// Each sample wakes the process, and a quiet cluster should cost next to nothing.
const LAG_RESOLUTION = 100;

export function addProcessMetrics(registry: BoundedRegistry): void {
  const gauge = (name: string, help: string, value: () => number): void =>
    sampledGauges(registry)(name, help, () => [[{}, value()]]);
  const startedAt = Math.round(performance.timeOrigin / 1000);
  gauge('process_resident_memory_bytes', 'Resident memory size in bytes.', () => process.memoryUsage.rss());
  gauge('process_start_time_seconds', 'When the process started, in Unix seconds.', () => startedAt);

  new Counter({
    name: 'process_cpu_seconds_total',
    help: 'User and system CPU time spent, in seconds.',
    registers: [registry],
    collect(): void {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });

  const lag = monitorEventLoopDelay({ resolution: LAG_RESOLUTION });
  lag.enable();
  const stall = (): number => Math.max(lag.max / 1e9 - LAG_RESOLUTION / 1000, 0);
  gauge('nodejs_eventloop_lag_max_seconds', 'The latest that a timer has fired since the process started.', stall);
}

export function requestObserver(registry: Registry): (method: string, status: number) => void {
  const requests = new Counter({
    name: 'rest_client_requests_total',
    help: 'Requests to the API server, by status code and method.',
    labelNames: ['code', 'method'],
    registers: [registry],
  });
  return (method, status) => requests.inc({ code: status === 0 ? '<error>' : String(status), method });
}

export function queueObservers(registry: Registry): (name: string) => QueueObserver {
  const common = { labelNames: ['name'], registers: [registry] };
  const timing = { ...common, buckets: exponentialBuckets(0.001, 4, 9) };
  const depth = new Gauge({ ...common, name: 'workqueue_depth', help: 'Keys waiting in the queue.' });
  const adds = new Counter({ ...common, name: 'workqueue_adds_total', help: 'Keys added to the queue.' });
  const retries = new Counter({
    ...common,
    name: 'workqueue_retries_total',
    help: 'Keys added again after a failure.',
  });
  const waits = new Histogram({ ...timing, name: 'workqueue_queue_duration_seconds', help: 'How long a key waited.' });
  const works = new Histogram({ ...timing, name: 'workqueue_work_duration_seconds', help: 'How long a key took.' });
  return (name) => {
    for (const metric of [depth, adds, retries]) metric.inc({ name }, 0);
    return {
      added: () => adds.inc({ name }),
      retried: () => retries.inc({ name }),
      started: (waited) => waits.observe({ name }, waited / 1000),
      finished: (worked) => works.observe({ name }, worked / 1000),
      depth: (keys) => depth.set({ name }, keys),
    };
  };
}
