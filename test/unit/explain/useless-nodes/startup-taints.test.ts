import { describe, expect, test } from 'vitest';
import { newStartupTest } from '../../../../src/explain/useless-nodes/startup-keys.ts';
import { startupTaintsOf } from '../../../../src/explain/useless-nodes/startup-taints.ts';
import { DEFAULT_POLICY } from '../../../../src/policy/schema.ts';
import { projectPod } from '../../../../src/resources/pod.ts';
import { workload } from '../../../support/diagnoses.ts';
import { autoscalerPod, HOUR, hardTaint, iso, MINUTE, pod, runningPod } from '../../../support/objects.ts';
import { contextOf, NOW } from '../../../support/reports.ts';
import {
  ALL_TAINTS,
  daemonPod,
  daemonSet,
  explain,
  fullNode,
  nodeAged,
  nodePool,
  oldNode,
  stuck,
  taint,
} from './builders.ts';

const EBS = 'ebs.csi.aws.com/agent-not-ready';
const CILIUM = 'node.cilium.io/agent-not-ready';
const NOT_READY = 'node.kubernetes.io/not-ready';
const AGENT = 'ebs-csi-node';
const ISTIO = 'cni.istio.io/not-ready';
const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';
/** The only fix that can be tried, and so the only one that is said to make the pod fit. */
const REMOVAL = 'remove-by-hand on new';

const tainted = (...keys) => oldNode('new', { taints: keys.map((key) => taint(key)) });
const surveyed = (objects, gaps = {}) => startupTaintsOf(contextOf(objects.flat(), { gaps }).view, DEFAULT_POLICY, NOW);
const csiNode = (...names) => ({
  kind: 'CSINode',
  metadata: { name: 'new' },
  spec: { drivers: names.map((name) => ({ name })) },
});
const unseen = (what) => ({ type: 'unreadable', detail: `you may not list ${what}` });

describe('a key is a start-up taint', () => {
  const isStartup = (key, ...objects) => newStartupTest(contextOf(objects).view, DEFAULT_POLICY)(key);
  const own = 'example.com/warming';

  test.each([
    CILIUM,
    'karpenter.sh/unregistered',
    'readiness.k8s.io/network',
    'startup-taint.cluster-autoscaler.kubernetes.io/x',
    'ignore-taint.cluster-autoscaler.kubernetes.io/x',
    'new.csi.example.com/agent-not-ready',
    'example.com/initializing',
    'example.com/wait-for-dns',
    'nidhogg.uswitch.com/kube-system.kiam',
  ])('by its name: %s', (key) => expect(isStartup(key)).toBe(true));

  test.each([own, 'nvidia.com/gpu', 'cloud.google.com/gke-queued', NOT_READY, 'startup-team', 'constructor'])(
    'not by the name %s',
    (key) => expect(isStartup(key)).toBe(false),
  );

  test.each([
    ['a NodePool', nodePool('p', { startupTaints: [taint(own)] })],
    ['a NodeClaim', { kind: 'NodeClaim', metadata: { name: 'c' }, spec: { startupTaints: [taint(own)] } }],
    [
      'a ClusterAutoscaler',
      { kind: 'ClusterAutoscaler', metadata: { name: 'default' }, spec: { startupTaints: [own] } },
    ],
    ['--startup-taint', autoscalerPod(['--startup-taint=first', `--startup-taint=${own}`])],
    ['--ignore-taint', autoscalerPod([`--ignore-taint=${own}`])],
  ])('if %s says so', (_, object) => expect(isStartup(own, object)).toBe(true));

  test("not on the word of a tenant's autoscaler, beside the cluster's own", () => {
    expect(isStartup(own, autoscalerPod([]), autoscalerPod([`--startup-taint=${own}`], { namespace: 'shop' }))).toBe(
      false,
    );
  });

  test('only on the nodes of the pool that declares it', () => {
    const inPool = (name) => oldNode(name, { labels: { 'karpenter.sh/nodepool': name }, taints: [taint(own)] });
    const found = surveyed([nodePool('a', { startupTaints: [taint(own)] }), inPool('a'), inPool('b')]);
    expect(found.map(({ node }) => node.name)).toEqual(['a']);
  });
});

describe('what ails the agent', () => {
  const pending = pod('secret-pending', {
    namespace: 'kube-system',
    metadata: { ownerReferences: [{ kind: 'DaemonSet', name: AGENT }] },
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['new'] }] }],
        },
      },
    },
  });
  const windows = daemonSet(`${AGENT}-windows`, { ...ALL_TAINTS, nodeSelector: { 'kubernetes.io/os': 'windows' } });

  test.each([
    ['Absent', [daemonSet('kube-proxy')], 'runs on any node', [REMOVAL, 'install-agent']],
    ['NotSelected', [daemonSet(AGENT, { ...ALL_TAINTS, nodeSelector: { disk: 'ebs' } })], 'disk=ebs', ['select-node']],
    ['KeptOff', [daemonSet(AGENT, {}), windows], `tolerate the taint ${EBS}`, ['admit-agent']],
    ['NoPod', [daemonSet(AGENT), windows], 'has none', ['mend-agent']],
    ['Unscheduled', [daemonSet(AGENT), pending], 'itself Pending', ['mend-agent']],
    ['NotReady', [daemonPod(AGENT, 'new', { ready: false })], 'not Ready there.', ['mend-agent']],
    ['NotReady', [daemonPod(AGENT, 'new', { waiting: 'CrashLoopBackOff' })], 'CrashLoopBackOff', ['mend-agent']],
    ['Ready', [daemonPod(AGENT, 'new')], 'missed or put back', ['restart-agent', REMOVAL]],
    ['Ready', [daemonPod(AGENT, 'new'), csiNode()], 'has not registered', ['restart-agent']],
    ['Unknown', [csiNode('ebs.csi.aws.com')], 'has registered', ['find-agent', REMOVAL]],
  ])('%s leads, ahead of a full node (%#)', (type, objects, words, plans) => {
    const cluster = [tainted(EBS), fullNode('busy'), objects];
    expect(surveyed(cluster)).toMatchObject([{ key: EBS, since: NOW - 5 * HOUR, isStuck: true, agent: { type } }]);
    const explanation = explain([...cluster, stuck()]);
    expect(explanation).toMatchObject({ cause: 'UntoleratedTaint', plans });
    expect(explanation.summary).toMatch(/^Node new is Ready and has room/);
    expect(explanation.summary).toContain(words);
    expect(JSON.stringify([explanation.note, explanation.fixes.map(({ text }) => text)])).not.toContain('secret');
  });

  test.each([
    ['Unseen', [], { DaemonSet: unseen('daemonsets'), Pod: unseen('pods') }, 'you may not list pods'],
    ['Unseen', [daemonSet(AGENT)], { Pod: unseen('pods') }, 'you may not list pods'],
    ['Absent', [], { DaemonSet: unseen('daemonsets') }, 'DaemonSets could not be seen'],
    [
      'NoPod',
      [oldNode('b'), daemonPod(AGENT, 'b')],
      { DaemonSet: unseen('daemonsets') },
      `may not tolerate the taint ${EBS}`,
    ],
  ])('is %s, and says what was not seen (%#)', (type, objects, gaps, words) => {
    expect(surveyed([tainted(EBS), objects], gaps)).toMatchObject([
      { agent: { type }, text: expect.stringContaining(words) },
    ]);
  });

  test('is the operator, where that lifts the taint and is not running', () => {
    const operator = pod('op', { namespace: 'kube-system', labels: { name: 'cilium-operator' }, ...ALL_TAINTS });
    const cluster = [tainted(CILIUM), daemonPod('cilium', 'new'), daemonPod('cilium-envoy', 'new', { ready: false })];
    const explanation = explain([...cluster, operator, stuck()]);
    expect(explanation.summary).toContain('cilium-operator, which is not running (Pending)');
    expect(explanation.plans[0]).toBe('mend-lifter');
    expect(explain([...cluster, stuck()]).summary).toContain('no pod can be seen');
  });

  test('is guessed from a toleration by name, and called a guess', () => {
    const key = 'example.com/initializing';
    const objects = [daemonSet('setup', { tolerations: [{ key, operator: 'Exists' }] }), daemonSet('logs')];
    const pods = [
      daemonPod('setup', 'new', { waiting: 'ImagePullBackOff' }),
      daemonPod('logs', 'new', { ready: false }),
    ];
    expect(surveyed([tainted(key), objects, pods])[0].text).toMatch(
      /may be DaemonSet kube-system\/setup.*ImagePullBackOff/,
    );
  });

  const namingKey = (name) => daemonSet(name, { tolerations: [{ key: 'example.com/initializing' }] });
  const crashing = (name) => daemonPod(name, 'new', { waiting: 'CrashLoopBackOff' });

  test.each([
    [
      'ignore-taint.cluster-autoscaler.kubernetes.io/cilium-agent-not-ready',
      [crashing('cilium')],
      /^Its agent, \S+ \S+cilium,/,
    ],
    [
      'fsx.openzfs.csi.aws.com/agent-not-ready',
      [daemonSet(AGENT), daemonSet('fsx-openzfs-csi-node')],
      /may be \S+ \S+openzfs/,
    ],
    ['example.com/initializing', [daemonPod('logs', 'new'), crashing('prepare')], /may be \S+ \S+prepare/],
    ['example.com/initializing', ['a', 'b'].flatMap((name) => [namingKey(name), daemonPod(name, 'new')]), /not known/],
  ])('of %s is told as far as it is known (%#)', (key, objects, words) => {
    expect(surveyed([tainted(key), objects])[0].text).toMatch(words);
  });

  const manager = { namespace: 'kube-system', labels: { app: 'hcloud-cloud-controller-manager' } };

  test.each([
    [UNINITIALIZED, [crashing('vsphere-cloud-controller-manager')], /^Get the cloud controller manager running/],
    [UNINITIALIZED, [pod('m', manager)], /^Let the pods of the cloud controller manager run.*toleration/],
    [UNINITIALIZED, [pod('m', { ...manager, namespace: 'shop' })], /^See that a cloud controller manager is installed/],
    [ISTIO, [daemonPod('istio-cni-node', 'new')], /^See that istiod's untaint controller is on/],
  ])('may be what lifts %s (%#)', (key, objects, fix) => {
    expect(explain([tainted(key), objects, stuck()]).fixes[0].text).toMatch(fix);
  });

  test('is a missing network plugin, only if no node is Ready', () => {
    const cluster = [oldNode('new', { ready: false, taints: [taint(NOT_READY)] }), daemonPod('kube-proxy', 'new')];
    expect(explain([cluster, stuck()]).summary).toMatch(/is not Ready\. No network plugin runs/);
    expect(surveyed([cluster, oldNode('well')])).toEqual([]);
  });

  test('is the network plugin, where the node is not Ready for want of it', () => {
    const node = oldNode('new', { ready: false, taints: [taint(EBS), taint(NOT_READY)] });
    const pods = [
      daemonPod(AGENT, 'new', { ready: false }),
      daemonPod('aws-node', 'new', { waiting: 'CrashLoopBackOff' }),
    ];
    expect(explain([node, pods, stuck()]).summary).toMatch(/aws-node, is not Ready there \(CrashLoopBackOff\)/);
  });
});

describe('a removal by hand is not offered', () => {
  test.each([
    ["of a platform's taint", [tainted(UNINITIALIZED)]],
    ['while the agent ails', [tainted(CILIUM), daemonPod('cilium', 'new', { waiting: 'CrashLoopBackOff' })]],
    ['on a young node', [nodeAged('new', MINUTE, { taints: [taint(CILIUM)] })]],
    [
      'if the agent runs elsewhere, with no DaemonSet',
      [tainted(CILIUM), fullNode('b'), daemonPod('cilium', 'b')].flat(),
    ],
    [
      'on a node with a fault',
      [oldNode('new', { taints: [taint(CILIUM)], conditions: [{ type: 'KernelDeadlock', status: 'True' }] })],
    ],
    ['on a node that is not Ready', [oldNode('new', { ready: false, taints: [taint(CILIUM)] })]],
  ])('%s', (_, objects) => {
    expect(explain([objects, stuck()]).plans).toEqual([expect.stringMatching(/^(mend|install)-\w+$/)]);
  });
});

test("an operator's DaemonSet is not patched", () => {
  const managed = daemonSet(AGENT, {}, { ownerReferences: [{ kind: 'Addon', name: 'ebs' }] });
  expect(explain([tainted(EBS), managed, stuck()]).fixes).toMatchObject([
    { text: expect.stringMatching(/^Through Addon ebs/), commands: [] },
  ]);
});

describe('with two taints', () => {
  const plansFor = (...objects) => explain([tainted(EBS, CILIUM), ...objects, stuck()]).plans;
  const toleratingOnly = (name, key) => daemonSet(name, { tolerations: [{ key, operator: 'Exists' }] });

  test('one patch removes both, from the end, so that both indexes hold', () => {
    const [{ changes, commands }] = explain([tainted(EBS, CILIUM), stuck()]).fixes;
    const removed = changes[0].patch.filter(({ op }) => op === 'remove').map(({ path }) => path);
    expect([removed, commands.length]).toEqual([['/spec/taints/1', '/spec/taints/0'], 1]);
  });

  test('both are seen to', () => {
    expect(plansFor(daemonPod(AGENT, 'new'), daemonPod('cilium', 'new'))).toEqual([
      'restart-agent + mend-lifter',
      REMOVAL,
    ]);
  });

  test('an agent that only waits for the other is left alone, unless each waits for the other', () => {
    const waiting = toleratingOnly(AGENT, EBS);
    expect(plansFor(waiting, daemonPod('cilium', 'new', { ready: false }))).toEqual(['mend-agent']);
    expect(plansFor(waiting, toleratingOnly('cilium', CILIUM))).toEqual(['admit-agent + admit-agent']);
  });
});

test('a removal covers the nodes that are stuck alike, and is tried for all the replicas', () => {
  const { owns } = workload('ReplicaSet', 'web', stuck());
  const replicas = [1, 2, 3].map((index) => pod(`web-${index}`, { requests: { cpu: '3' }, metadata: owns }));
  const nodes = ['a', 'b', 'c'].map((name) => oldNode(name, { taints: [taint(EBS)] }));
  const agents = [daemonPod(AGENT, 'a'), daemonPod(AGENT, 'b'), daemonPod(AGENT, 'c', { ready: false })];
  const { text, commands } = explain([nodes, agents, replicas]).fixes[1];
  expect([text, commands.length]).toEqual([expect.stringMatching(/from nodes a and b\. That places 2 of the 3/), 2]);
});

describe('a node that is starting', () => {
  const young = nodeAged('new', 2 * MINUTE, { ready: false, taints: [taint(EBS), taint(NOT_READY)] });

  test('is no fault, and is waited for until a stated time', () => {
    expect(surveyed([young, daemonSet(AGENT)])).toMatchObject([{ isStuck: false }]);
    const explanation = explain([young, daemonSet(AGENT), fullNode('busy'), stuck()]);
    expect(explanation.summary).toContain('still starting');
    expect(explanation.fixes).toMatchObject([{ text: expect.stringMatching(/^Wait.*12:08 UTC/), commands: [] }]);
    const later = explain([young, daemonSet(AGENT), stuck()], { now: NOW + HOUR });
    expect(later.note.fingerprint).not.toBe(explanation.note.fingerprint);
  });

  test('is not waited for if its agent can never come', () => {
    const node = nodeAged('new', MINUTE, { taints: [taint(EBS)] });
    const { plans, summary } = explain([node, daemonSet(AGENT, {}), stuck()]);
    expect(plans).toEqual(['admit-agent']);
    expect(summary).not.toContain('still starting');
  });

  test('is not waited for if its agent fails, unless that may be for want of a network', () => {
    const failing = daemonPod(AGENT, 'new', { waiting: 'ImagePullBackOff' });
    expect(explain([nodeAged('new', MINUTE, { taints: [taint(EBS)] }), failing, stuck()]).plans).toEqual([
      'mend-agent',
    ]);
    expect(explain([young, failing, stuck()]).plans).toEqual(['await-start']);
  });

  test('yields to one that is stuck', () => {
    const old = oldNode('old', { taints: [taint(EBS)] });
    expect(explain([young, old, daemonSet(AGENT), stuck()]).candidates[0]).toBe('old');
  });

  test('may be an old one whose agent has just been replaced, or whose taint is new', () => {
    const replaced = daemonPod('cilium', 'new', { ready: false, since: NOW - MINUTE });
    const retainted = oldNode('b', { taints: [{ ...taint(EBS), timeAdded: iso(NOW - MINUTE) }] });
    expect(surveyed([tainted(CILIUM), replaced, retainted]).map(({ isStuck }) => isStuck)).toEqual([false, false]);
  });
});

describe('it does not lead', () => {
  test.each([
    ['is full too', [tainted(EBS), runningPod('big', 'new', { requests: { cpu: '4' } })]],
    ["is another team's", [tainted(EBS, 'dedicated')]],
    ['is being scaled down', [oldNode('new', { taints: [taint(EBS), hardTaint(NOW)] })]],
    ['is not Ready for some other reason', [oldNode('new', { ready: false, taints: [taint(EBS), taint(NOT_READY)] })]],
  ])('if the node %s', (_, objects) => {
    expect(explain([objects, daemonPod(AGENT, 'new'), fullNode('busy'), stuck()])).toMatchObject({
      cause: 'InsufficientResource',
      candidates: ['busy'],
    });
  });
});

test.each([
  ['is unreachable', { taints: [taint(EBS), taint('node.kubernetes.io/unreachable')] }],
  ['is being deleted', { taints: [taint(EBS)], metadata: { deletionTimestamp: iso(NOW) } }],
  ['only prefers no pods', { taints: [taint(EBS, '', 'PreferNoSchedule')] }],
  ['is simply not Ready', { ready: false, taints: [taint(NOT_READY)] }],
])('a node that %s is not listed', (_, options) => {
  expect(surveyed([oldNode('new', options), daemonPod('aws-node', 'new', { ready: false })])).toEqual([]);
});

test('with revealNodeDetails off, the note names no node, taint or agent', () => {
  const policy = { ...DEFAULT_POLICY, pods: { ...DEFAULT_POLICY.pods, revealNodeDetails: false } };
  const { note } = explain([oldNode('n-17', { taints: [taint(EBS)] }), daemonPod(AGENT, 'n-17'), stuck()], { policy });
  expect(note.summary).toContain('never finished starting');
  expect(JSON.stringify(note)).not.toMatch(/n-17|ebs/i);
});

test("only a daemon's record says that it is not Ready", () => {
  const conditions = [{ type: 'Ready', status: 'False' }];
  expect(projectPod(daemonPod(AGENT, 'a', { ready: false })).unready).toBe(true);
  expect(projectPod(daemonPod(AGENT, 'a'))).not.toHaveProperty('unready');
  expect(projectPod(runningPod('app', 'a', { conditions }))).not.toHaveProperty('unready');
});
