import type { Logger } from 'pino';
import type { ClusterStore } from '../cluster/store.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Clock } from '../kube/clock.ts';
import type { EventRecorder } from '../kube/event-recorder.ts';
import type { LeaderTerm } from '../kube/leader-election.ts';
import type { QueueObserver } from '../kube/work-queue.ts';
import type { ModelCache } from '../scheduler/model-cache.ts';
import type { CurrentPolicy } from './current-policy.ts';
import type { NodeCounters } from './nodes/counters.ts';
import type { NodeMemory } from './nodes/memory.ts';
import type { RemovalRecords } from './nodes/removal-records.ts';
import type { ConfigMapName } from './policy-sources.ts';
import type { Watches } from './watches.ts';

/** What a leader's reconcilers share, for one term. */
export interface LeaderContext {
  readonly client: KubeClient;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly watchLifetime: number;
  readonly store: ClusterStore;
  readonly models: ModelCache;
  readonly watches: Watches;
  readonly policies: CurrentPolicy;
  readonly memory: NodeMemory;
  readonly removals: RemovalRecords;
  readonly counters: NodeCounters;
  readonly term: LeaderTerm;
  readonly recorder: EventRecorder;
  /** --dry-run. Unlike a policy's dry run it does not even lift a fence, which may be another controller's. */
  readonly readOnly: boolean;
  readonly historyConfigMap: ConfigMapName;
  queueObserver(name: string): QueueObserver;
}
