import type { Logger } from 'pino';
import { hasStatus } from '../kube/api-error.ts';
import { backoff } from '../kube/backoff.ts';
import type { Clock } from '../kube/clock.ts';
import { messageOf } from '../text/input-error.ts';
import { asLabels } from '../text/label-value.ts';
import { MINUTE, SECOND } from '../text/time.ts';
import { AlertmanagerInstance, type CredentialFiles } from './alertmanager-instance.ts';
import { capFor, keyOfLabels } from './bounded-registry.ts';

export interface Alert {
  /** The alert's identity: one whose labels change is resolved, and pages again. */
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
}

export interface AlertmanagerOptions extends CredentialFiles {
  readonly urls: readonly string[];
  readonly clock: Clock;
  readonly logger: Logger;
  /** Those firing now. Asked every two seconds. */
  readonly alerts: () => readonly Alert[];
  /** Called once for each request. */
  readonly onResult?: (result: 'success' | 'error', alertmanager: string) => void;
}

/** Replaced when its alert starts or ends, so that a sender sees by identity what it has yet to send. */
interface Entry {
  /** New wording waits for the next refresh: it holds ages, which change every second. */
  alert: Alert;
  readonly startedAt: number;
  readonly resolvedAt?: number;
}

/** By labels. */
type Deliveries = Map<string, Entry>;

const CHECK_EVERY = 2 * SECOND;
const REFRESH_EVERY = 30 * SECOND;
// Alertmanager resolves an alert that is not refreshed for this long. It outlasts a change of leader on OpenShift.
const LIFETIME = 5 * MINUTE;
const BATCH_SIZE = 64;

function postable({ alert, startedAt, resolvedAt }: Entry, now: number): object {
  return {
    labels: alert.labels,
    annotations: alert.annotations,
    startsAt: new Date(startedAt).toISOString(),
    // Alertmanager refuses an end before the start, which a clock that is set back would give.
    endsAt: new Date(Math.max(resolvedAt ?? now + LIFETIME, startedAt)).toISOString(),
  };
}

/** Cleaned and capped as series are, so that both routes give an alert the same labels. */
function bounded(alerts: readonly Alert[]): Alert[] {
  const counts = new Map<string | undefined, number>();
  return alerts.flatMap(({ labels, annotations }) => {
    const count = (counts.get(labels.alertname) ?? 0) + 1;
    counts.set(labels.alertname, count);
    return count > capFor(labels) ? [] : [{ labels: asLabels(labels), annotations }];
  });
}

function record(deliveries: Deliveries, alerts: readonly Alert[], now: number): void {
  const firing = new Map(alerts.map((alert) => [keyOfLabels(alert.labels), alert]));
  for (const [key, alert] of firing) {
    const known = deliveries.get(key);
    if (!known || known.resolvedAt !== undefined) deliveries.set(key, { alert, startedAt: now });
    else known.alert = alert;
  }
  for (const [key, entry] of deliveries) {
    if (firing.has(key)) continue;
    if (entry.resolvedAt === undefined) deliveries.set(key, { ...entry, resolvedAt: now });
    else if (now - entry.resolvedAt > LIFETIME) deliveries.delete(key);
  }
}

/** Keeps every Alertmanager told of what is firing. Each has its own loop, so one that hangs delays no other. */
export class AlertmanagerPusher {
  readonly #options: AlertmanagerOptions;
  readonly #instances: readonly AlertmanagerInstance[];

  /** Throws an InputError for a bad URL or file, so construct it at start-up. */
  constructor(options: AlertmanagerOptions) {
    this.#options = options;
    this.#instances = [...new Set(options.urls)].map((url) => new AlertmanagerInstance(url, options, options.clock));
  }

  /** Never rejects. Ends when the signal aborts, and resolves no alert then: the next leader carries on. */
  async run(signal: AbortSignal): Promise<void> {
    if (this.#instances.length === 0) return;
    const deliveries: Deliveries = new Map();
    await Promise.all([
      this.#observe(deliveries, signal),
      ...this.#instances.map((instance) => this.#deliver(instance, deliveries, signal)),
    ]);
  }

  async #observe(deliveries: Deliveries, signal: AbortSignal): Promise<void> {
    const { alerts, clock, logger } = this.#options;
    while (!signal.aborted) {
      try {
        record(deliveries, bounded(alerts()), clock.now());
      } catch (error) {
        logger.error({ error: messageOf(error) }, 'cannot work out which alerts are firing; the last ones stand');
      }
      await clock.sleep(CHECK_EVERY, signal);
    }
  }

  async #deliver(instance: AlertmanagerInstance, deliveries: Deliveries, signal: AbortSignal): Promise<void> {
    const { clock, logger } = this.#options;
    const sentAt = new WeakMap<Entry, number>();
    const isDue = (entry: Entry): boolean => {
      const at = sentAt.get(entry);
      return at === undefined || (entry.resolvedAt === undefined && clock.elapsed() - at >= REFRESH_EVERY);
    };
    let failures = 0;
    while (!signal.aborted) {
      const due = [...deliveries.values()].filter(isDue);
      try {
        for (let first = 0; first < due.length; first += BATCH_SIZE) {
          const batch = due.slice(first, first + BATCH_SIZE);
          await this.#post(instance, batch, signal);
          for (const entry of batch) sentAt.set(entry, clock.elapsed());
          if (failures > 0) logger.info({ alertmanager: instance.name }, 'Alertmanager takes alerts again');
          failures = 0;
        }
        await clock.sleep(CHECK_EVERY, signal);
      } catch (error) {
        if (signal.aborted) return;
        failures++;
        const fields = { alertmanager: instance.name, error: messageOf(error) };
        logger[failures === 1 ? 'warn' : 'debug'](fields, 'cannot push alerts to Alertmanager; will keep trying');
        await clock.sleep(backoff(failures, error), signal);
      }
    }
  }

  async #post(instance: AlertmanagerInstance, batch: readonly Entry[], signal: AbortSignal): Promise<void> {
    const { clock, logger, onResult } = this.#options;
    const alerts = batch.map((entry) => postable(entry, clock.now()));
    try {
      await instance.post(alerts, signal);
      onResult?.('success', instance.name);
    } catch (error) {
      if (!signal.aborted) onResult?.('error', instance.name);
      if (!hasStatus(error, 400)) throw error;
      // Alertmanager has kept the valid ones. Sending these again at once would hold up the batches behind them.
      logger.warn({ alertmanager: instance.name, error: messageOf(error) }, 'Alertmanager refused an alert');
    }
  }
}
