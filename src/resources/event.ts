import { fields, listOf, rewritten, type ValueOf } from '../api/schema/fields.ts';
import { metadata, objectReference } from '../api/schema/metadata.ts';
import { text, time } from '../api/schema/scalars.ts';
import { sharedString } from '../api/shared-values.ts';
import { AUTOSCALER } from '../api/well-known.ts';
import { withoutCredentials } from '../text/credentials.ts';
import { latest, parseTime } from '../text/time.ts';
import { type RecordFrom, resource } from './resource.ts';

const write = fields({ manager: text, time });
const isAutoscalers = ({ manager }: ValueOf<typeof write>): boolean => manager?.startsWith(AUTOSCALER) ?? false;

const SCALED_DOWN_NODE = /Scale-down: (?:removing )?(?:empty )?node "?([^\s",]+)/;

/** An event in the form of either API, core or events.k8s.io. */
const eitherForm = fields({
  metadata: metadata({ managedFields: listOf(write, isAutoscalers) }),
  involvedObject: objectReference,
  regarding: objectReference,
  source: fields({ component: text }),
  deprecatedSource: fields({ component: text }),
  reportingComponent: text,
  reportingController: text,
  type: text,
  reason: text,
  message: text,
  note: text,
  firstTimestamp: time,
  lastTimestamp: time,
  deprecatedLastTimestamp: time,
  eventTime: time,
  series: fields({ lastObservedTime: time }),
});

/** These quote a command line, or what a command printed. */
const QUOTES_COMMAND = /Hook|Probe|Unhealthy/;

/** Of the kubelet's events, only the warnings are ever quoted. */
function withoutSecrets(event: ValueOf<typeof eitherForm>): ValueOf<typeof eitherForm> {
  const { source, deprecatedSource, reportingComponent, reportingController, type, reason = '' } = event;
  const senders = [source?.component, deprecatedSource?.component, reportingComponent, reportingController];
  if (!senders.includes('kubelet')) return event;
  const isQuoted = type !== 'Normal' && !QUOTES_COMMAND.test(reason);
  return {
    ...event,
    note: undefined,
    message: isQuoted ? withoutCredentials(event.message ?? event.note ?? '') : undefined,
  };
}

export const EVENT = resource({
  api: { group: '', version: 'v1', aliases: ['events.k8s.io'] },
  plural: 'events',
  namespaced: true,
  reading: { type: 'whole', fieldSelector: `source=${AUTOSCALER}` },
  verbs: ['create', 'patch'],
  schema: rewritten(eitherForm, withoutSecrets),
  project: (event, identity) => {
    const { kind = '', name = '', namespace = '', uid = '' } = event.involvedObject ?? event.regarding ?? {};
    const source = event.source?.component ?? event.deprecatedSource?.component;
    const times = [event.lastTimestamp, event.deprecatedLastTimestamp, event.series?.lastObservedTime, event.eventTime];
    const { message: words, note } = withoutSecrets(event);
    const message = sharedString(words ?? note ?? '');
    const writes = event.metadata.managedFields?.filter(isAutoscalers) ?? [];
    const firstAt = parseTime(event.firstTimestamp ?? event.metadata.creationTimestamp);
    return {
      ...identity,
      about: { kind, name, namespace: sharedString(namespace), uid },
      /** The autoscaler's events on its status ConfigMap name their node only in their text. */
      mentionedNode: kind === 'ConfigMap' ? SCALED_DOWN_NODE.exec(message)?.[1] : undefined,
      source: sharedString(source || event.reportingComponent || event.reportingController || ''),
      isWarning: event.type !== 'Normal',
      reason: sharedString(event.reason ?? ''),
      message,
      /** When it last happened, by its sender's clock. */
      at: latest(...times.map(parseTime)) ?? firstAt,
      firstAt,
      /** When the autoscaler last wrote it, by the API server's clock. */
      storedAt: latest(...writes.map(({ time }) => parseTime(time))),
    };
  },
});

export type ClusterEvent = RecordFrom<typeof EVENT>;
