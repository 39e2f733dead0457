import { describe, expect, test } from 'vitest';
import { DEFAULT_POLICY, policySchema } from '../../../src/policy/schema.ts';
import { judgeNode } from '../../../src/taints/verdict.ts';
import { summaryOf } from '../../../src/taints/wording.ts';
import { CLUSTER_API, machine, namesMachine } from '../../support/machines.ts';
import {
  autoscalerEvent,
  autoscalerStatus,
  HARD,
  HOUR,
  hardTaint,
  iso,
  MINUTE,
  node,
  runningPod,
  SOFT,
  softTaint,
} from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

const NOW = Date.parse('2026-03-01T12:00:00Z');
const ago = (length) => NOW - length;
const DOWN = { type: 'unreadable', detail: 'the watch is down' };
const STATUS = { kind: 'ConfigMap', metadata: { name: 'cluster-autoscaler-status', namespace: 'anywhere' } };
const NODE = { kind: 'Node', metadata: { name: 'n', uid: 'node-uid' } };

const survivor = (options = {}) =>
  runningPod('app', 'n', { since: ago(24 * HOUR), metadata: { uid: 'pod-uid' }, ...options });
const other = (options) => runningPod('other', 'n', { since: ago(24 * HOUR), ...options });
const event = (about, age, message = '', reason = 'ScaleDown') =>
  autoscalerEvent(about, { time: ago(age), message, reason });
const DAEMON = { ownerReferences: [{ kind: 'DaemonSet', name: 'agent', controller: true }] };
const evicted = (age) => [
  { type: 'DisruptionTarget', status: 'True', reason: 'EvictionByEvictionAPI', lastTransitionTime: iso(ago(age)) },
];

function judgeAll({
  age = HOUR,
  taints = [hardTaint(ago(age))],
  objects = [],
  gaps = {},
  rule,
  memory,
  metadata,
  ...rest
} = {}) {
  const view = viewOf([
    node('n', { taints, metadata: { uid: 'node-uid', creationTimestamp: iso(ago(48 * HOUR)), ...metadata }, ...rest }),
    ...objects,
  ]);
  for (const [kind, gap] of Object.entries(gaps)) view.setGap(kind, gap);
  const policy = rule ? policySchema.parse({ taints: [{ key: taints[0].key, ...rule }] }) : DEFAULT_POLICY;
  return judgeNode(view.get('Node', 'n'), { view, policy, now: NOW, memory });
}
const judge = (situation) => judgeAll(situation)[0];
const outcome = (situation) => `${judge(situation).verdict} ${judge(situation).reason}`;

// Each case has a surviving pod, which alone would make the taint an orphan.
const proven = ({ objects = [], ...rest }) => outcome({ objects: [survivor(), ...objects], ...rest });
const beside = (key) => ({ taints: [hardTaint(ago(HOUR)), { key, effect: 'NoSchedule' }] });
const withMachine = (options, group?) => ({
  annotations: namesMachine('m', group),
  objects: [machine('m', { group, ...options })],
});

describe('the hard taint', () => {
  test.each([
    ['NodeDeleting', { metadata: { deletionTimestamp: iso(NOW) } }],
    ['MachineDeleting', withMachine({ deletionTimestamp: iso(NOW) })],
    ['DeleteAccepted', { objects: [event(NODE, 50 * MINUTE, 'node removed by cluster autoscaler')] }],
    ['DeleteAccepted', { objects: [event(NODE, HOUR, 'nodes removed by cluster autoscaler')] }],
    ['DeleteAccepted', { objects: [event(STATUS, 50 * MINUTE, 'Scale-down: node n removed with drain')] }],
    ['DeleteAccepted', { objects: [event(STATUS, 50 * MINUTE, 'Scale-down: empty node n removed', 'ScaleDownEmpty')] }],
    ['NodeTerminating', beside('node.cloudprovider.kubernetes.io/shutdown')],
    ['NodeTerminating', beside('node.kubernetes.io/out-of-service')],
    ['NodeTerminating', beside('aws-node-termination-handler/spot-itn')],
    ['NodeTerminating', beside('cloud.google.com/impending-node-termination')],
    ['NodeTerminating', beside('karpenter.sh/disrupted')],
    ['NodeTerminating', { conditions: [{ type: 'Terminating', status: 'True' }] }],
  ])('row 1: a node that is going away is live, however quiet (%s, case %#)', (reason, situation) => {
    expect(proven(situation)).toBe(`live ${reason}`);
  });

  test.each([
    ['an earlier taint', { objects: [event(NODE, 2 * HOUR, 'node removed by cluster autoscaler')] }],
    [
      'another UID',
      {
        objects: [
          event({ kind: 'Node', metadata: { name: 'n', uid: 'old' } }, 0, 'node removed by cluster autoscaler'),
        ],
      },
    ],
    [
      'an earlier node of that name',
      {
        metadata: { creationTimestamp: iso(ago(40 * MINUTE)) },
        objects: [event(STATUS, 50 * MINUTE, 'Scale-down: node n removed')],
      },
    ],
    ['a node with a longer name', { objects: [event(STATUS, 0, 'Scale-down: node n2 removed')] }],
  ])('row 1: word of the removal of %s does not count', (_, situation) => {
    expect(proven(situation)).toBe('orphaned SurvivingPod');
  });

  test('row 2: a young taint is live, and due again when it has been quiet for long enough', () => {
    expect(judge({ age: 29 * MINUTE, objects: [survivor()] })).toMatchObject({
      reason: 'TooYoung',
      nextAt: NOW + MINUTE,
    });
    expect(proven({ age: 30 * MINUTE })).toBe('orphaned SurvivingPod');
  });

  test.each([
    ['an event on the node', event(NODE, 29 * MINUTE)],
    ['a failed attempt', event(NODE, 29 * MINUTE, 'failed to drain', 'ScaleDownFailed')],
    ['an event on its pod', event(survivor(), 29 * MINUTE)],
    ['an event on the status', event(STATUS, 29 * MINUTE, 'Scale-down: removing node n, utilization: {0.1}')],
    ['an eviction', other({ conditions: evicted(29 * MINUTE) })],
    ["a DaemonSet pod's eviction", other({ conditions: evicted(29 * MINUTE), metadata: DAEMON })],
    ["the end of a pod's grace", other({ metadata: { deletionTimestamp: iso(ago(29 * MINUTE)) } })],
  ])('row 2: quiet time runs from %s', (_, sign) => {
    expect(judge({ age: 9 * HOUR, objects: [survivor(), sign] })).toMatchObject({
      verdict: 'live',
      reason: 'RecentActivity',
      nextAt: NOW + MINUTE,
    });
  });

  test.each([
    ['a scale-up event', event(NODE, 0, '', 'TriggeredScaleUp')],
    ["another program's event", { ...event(NODE, 0), source: { component: 'descheduler' } }],
    ["a DaemonSet pod's rollout", other({ metadata: { ...DAEMON, deletionTimestamp: iso(NOW) } })],
  ])('row 2: %s is no activity', (_, sign) => {
    expect(proven({ objects: [sign] })).toBe('orphaned SurvivingPod');
  });

  test.each([
    ['NodeNotReady', { ready: false }],
    ['DeletionDelayed', { annotations: { 'delay-deletion.cluster-autoscaler.kubernetes.io/backup': 'true' } }],
    ['EvidenceUnavailable', { gaps: { Pod: DOWN } }],
    ['EvidenceUnavailable', { gaps: { Event: DOWN } }],
    ['EvidenceUnavailable', { gaps: { Event: { type: 'partial', detail: '', namespaces: ['team'], denied: true } } }],
    ['MachineUncertain', { annotations: namesMachine('m') }],
    ['MachineUncertain', { annotations: namesMachine('m'), gaps: { Machine: DOWN } }],
    ['MachineUncertain', withMachine({ phase: 'Failed' })],
    ['MachineUncertain', withMachine({ annotations: { 'cluster.x-k8s.io/delete-machine': 'now' } }, CLUSTER_API)],
  ])('rows 3 to 5: %s outweighs a surviving pod (case %#)', (reason, situation) => {
    expect(proven({ age: 9 * HOUR, ...situation })).toBe(`unknown ${reason}`);
  });

  test('row 6: a Running Machine is proof, in either API', () => {
    expect(outcome(withMachine({}))).toBe('orphaned MachineRunning');
    expect(outcome(withMachine({}, CLUSTER_API))).toBe('orphaned MachineRunning');
    expect(outcome(withMachine({ phase: 'Provisioned' }))).toBe('unknown NoProof');
  });

  test.each([
    ['bound after the taint', { since: ago(HOUR) }],
    ['not Running', { status: { phase: 'Pending', startTime: iso(ago(9 * HOUR)) } }],
    ['with no known binding time', { status: { phase: 'Running' } }],
    ['terminating', { metadata: { deletionTimestamp: iso(ago(40 * MINUTE)) } }],
    ['expendable', { priority: -1 }],
    ["a DaemonSet's", { metadata: DAEMON }],
    ["annotated as a DaemonSet's", { annotations: { 'cluster-autoscaler.kubernetes.io/daemonset-pod': 'true' } }],
    ['a mirror', { annotations: { 'kubernetes.io/config.mirror': 'hash' } }],
  ])('row 6: a pod that is %s proves nothing', (_, options) => {
    expect(outcome({ objects: [survivor(options)] })).toBe('unknown NoProof');
  });

  test('rows 7 and 8: with no proof it is unknown, and then an orphan by judgement', () => {
    expect(judge({ age: 119 * MINUTE })).toMatchObject({ verdict: 'unknown', nextAt: NOW + MINUTE });
    expect(outcome({ age: 2 * HOUR })).toBe('orphaned QuietUnproven');
    expect(summaryOf(judge({ age: 2 * HOUR }), NOW)).toContain('a judgement, not a proof');
    expect(judge({ age: 999 * HOUR, rule: { unprovenAfter: 'never' } })).toMatchObject({
      reason: 'NoProof',
      nextAt: undefined,
    });
  });

  const mark = (fields) => ({
    nodeUid: 'node-uid',
    taintValue: hardTaint(ago(9 * HOUR)).value,
    firstSeen: iso(ago(HOUR)),
    deleteAccepted: false,
    ...fields,
  });
  const saved = (fields) => ({
    age: 9 * HOUR,
    annotations: { 'taintwarden.io/activity': JSON.stringify(mark(fields)) },
  });

  test('row 7: a wait above 2h must have been watched for the excess', () => {
    expect(outcome({ age: 9 * HOUR, rule: { unprovenAfter: '3h' } })).toBe('unknown NotWatchedLongEnough');
    expect(judge({ ...saved({}), rule: { unprovenAfter: '4h' } })).toMatchObject({
      verdict: 'unknown',
      nextAt: NOW + HOUR,
    });
    expect(outcome({ ...saved({}), rule: { unprovenAfter: '3h' } })).toBe('orphaned QuietUnproven');
  });

  test('saved evidence counts for its own Node and taint only', () => {
    expect(proven(saved({ lastActivity: { at: iso(NOW), type: 'event', subject: 'ScaleDown' } }))).toBe(
      'live RecentActivity',
    );
    expect(proven(saved({ deleteAccepted: true }))).toBe('live DeleteAccepted');
    expect(proven(saved({ deleteAccepted: true, nodeUid: 'old' }))).toBe('orphaned SurvivingPod');
    expect(proven(saved({ deleteAccepted: true, taintValue: '1' }))).toBe('orphaned SurvivingPod');
    expect(proven({ annotations: { 'taintwarden.io/activity': '{oops' } })).toBe('orphaned SurvivingPod');
  });

  test.each([undefined, 'true', '12', hardTaint(NOW + HOUR).value])(
    'the value %s is no time, so another clock is used',
    (value) => {
      const taint = { key: HARD, value, effect: 'NoSchedule' };
      expect(judge({ taints: [taint], objects: [survivor()] })).toMatchObject({
        verdict: 'unknown',
        reason: 'AgeUnknown',
        since: undefined,
      });
      expect(proven({ taints: [{ ...taint, timeAdded: iso(ago(HOUR)) }] })).toBe('orphaned SurvivingPod');
      const memory = {
        mark: () => mark({ taintValue: value ?? '', firstSeen: ago(MINUTE) }),
        firstSeen: () => ago(MINUTE),
      };
      expect(judge({ taints: [taint], memory })).toMatchObject({ reason: 'TooYoung', since: ago(MINUTE) });
    },
  );

  test('a dump is judged on what it holds, with a reason that says what it lacks', () => {
    const lacking = { type: 'not-saved', detail: '' };
    expect(proven({ gaps: { Event: lacking } })).toBe('orphaned EventsNotSaved');
    expect(proven({ gaps: { Machine: lacking }, annotations: namesMachine('m') })).toBe('orphaned MachineNotSaved');
    expect(proven({ unschedulable: true })).toBe('orphaned ManagedFieldsNotSaved');
  });
});

describe('the soft taint', () => {
  const soft = (age, ...objects) => ({ taints: [softTaint(ago(age))], objects });

  test.each([
    ['live TooYoung', soft(29 * MINUTE, autoscalerStatus('NoCandidates', NOW))],
    ['orphaned NoCandidates', soft(HOUR, autoscalerStatus('NoCandidates', ago(4 * MINUTE)))],
    ['live CandidatesPresent', soft(HOUR, autoscalerStatus('CandidatesPresent', NOW))],
    ['unknown CandidatesUnnamed', soft(3 * HOUR, autoscalerStatus('CandidatesPresent', NOW))],
    ['unknown NoFreshStatus', soft(HOUR, autoscalerStatus('NoCandidates', ago(6 * MINUTE)))],
    ['orphaned AutoscalerSilent', soft(3 * HOUR, autoscalerStatus('CandidatesPresent', ago(HOUR)))],
    ['orphaned AutoscalerSilent', soft(3 * HOUR)],
    ['unknown EvidenceUnavailable', { ...soft(3 * HOUR), gaps: { ConfigMap: DOWN } }],
  ])('alone it can be %s', (expected, situation) => {
    expect(outcome(situation)).toBe(expected);
  });

  test('beside a hard taint it shares that verdict, whatever the status says', () => {
    const taints = [softTaint(ago(9 * HOUR)), hardTaint(ago(MINUTE))];
    expect(judgeAll({ taints, objects: [autoscalerStatus('NoCandidates', NOW)] })).toMatchObject([
      { taint: { key: HARD }, verdict: 'live' },
      { taint: { key: SOFT }, verdict: 'live', followsHard: true, since: ago(9 * HOUR) },
    ]);
  });
});

describe('any other taint', () => {
  const taints = (age) => [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule', timeAdded: iso(ago(age)) }];

  test('is never an orphan', () => {
    expect(outcome({ taints: taints(MINUTE) })).toBe('live TooYoung');
    expect(outcome({ taints: taints(99 * HOUR) })).toBe('unknown Lingering');
    expect(outcome({ taints: taints(99 * HOUR), metadata: { deletionTimestamp: iso(NOW) } })).toBe('live NodeDeleting');
  });

  test('names the pod that holds Karpenter up', () => {
    const objects = [survivor({ annotations: { 'karpenter.sh/do-not-disrupt': 'true' } })];
    expect(summaryOf(judge({ taints: taints(HOUR), objects }), NOW)).toContain(
      'default/app carries karpenter.sh/do-not-disrupt',
    );
  });

  test('is not judged without a rule that matches the node', () => {
    expect(judgeAll({ taints: [{ key: 'gpu', effect: 'NoSchedule' }] })).toEqual([]);
    expect(judgeAll({ rule: { nodeSelector: { matchLabels: { pool: 'other' } } } })).toEqual([]);
  });
});
