import type { CoreV1Event, EventsV1Event } from '@kubernetes/client-node';
import { latest, parseTime } from '../text/time.ts';
import { type Identity, identityOf } from './identity.ts';
import { sharedString } from './shared-values.ts';

export interface ClusterEvent extends Identity {
  readonly about: Identity & { readonly kind: string };
  readonly source: string;
  readonly reason: string;
  readonly message: string;
  /** When it last happened. */
  readonly at: number | undefined;
}

/** Takes an event in the form of either API, core or events.k8s.io. */
export function projectEvent(event: Partial<CoreV1Event & EventsV1Event>): ClusterEvent {
  const { kind = '', name = '', namespace = '', uid = '' } = event.involvedObject ?? event.regarding ?? {};
  const source = event.source?.component ?? event.deprecatedSource?.component;
  const times = [event.lastTimestamp, event.deprecatedLastTimestamp, event.series?.lastObservedTime, event.eventTime];
  return {
    ...identityOf(event),
    about: { kind, name, namespace: sharedString(namespace), uid },
    source: sharedString(source || event.reportingComponent || event.reportingController || ''),
    reason: sharedString(event.reason ?? ''),
    message: sharedString(event.message ?? event.note ?? ''),
    at: latest(...times.map(parseTime)) ?? parseTime(event.firstTimestamp ?? event.metadata?.creationTimestamp),
  };
}
