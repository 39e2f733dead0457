import { describe, expect, it } from 'vitest';
import {
  boundClaim,
  claim,
  HOSTNAME,
  inZone,
  judge,
  judgeOn,
  mounting,
  storageClass,
  UNREADABLE,
  volume,
  ZONE,
} from '../fitting.ts';

const nodes = [inZone('a', 'north'), inZone('b', 'south')];

describe('a bound volume', () => {
  it('ties its pod to the nodes of its affinity', () => {
    const { fits, on } = judge(mounting('data'), [
      ...nodes,
      boundClaim('data'),
      volume('data', { within: { [ZONE]: 'north' } }),
    ]);
    expect(fits).toEqual(['a']);
    expect(on.b).toMatchObject([
      { code: 'VolumeNodeAffinity', volume: 'data', terms: [{ requirements: [{ actual: 'south' }] }] },
    ]);
  });

  it.each([{ within: { [ZONE]: 'north' } }, { labels: { [ZONE]: 'north' } }])(
    "of a migrated in-tree plugin, with %j, needs the driver's own zone label",
    (place) => {
      const annotations = { 'storage.alpha.kubernetes.io/migrated-plugins': 'kubernetes.io/aws-ebs' };
      const cluster = [
        inZone('labelled', 'north', { labels: { 'topology.ebs.csi.aws.com/zone': 'north' } }),
        inZone('unlabelled', 'north'),
        inZone('not-migrated', 'north'),
        ...['labelled', 'unlabelled'].map((name) => ({ kind: 'CSINode', metadata: { name, annotations } })),
        boundClaim('data'),
        volume('data', { awsElasticBlockStore: { volumeID: 'vol-1' }, ...place }),
      ];
      expect(judge(mounting('data'), cluster).fits).toEqual(['labelled', 'not-migrated']);
    },
  );
});

describe('a claim that waits for its pod', () => {
  const local = storageClass('local', { provisioner: 'kubernetes.io/no-provisioner' });
  const waiting = (name, fields = {}) => claim(name, { storageClassName: 'local', ...fields });
  const free = (name, host, fields = {}) =>
    volume(name, { storageClassName: 'local', within: { [HOSTNAME]: host }, ...fields });

  it('needs a free volume on the node', () => {
    const { fits, on } = judge(mounting('data'), [...nodes, local, waiting('data'), free('disk', 'a')]);
    expect(fits).toEqual(['a']);
    expect(on.b).toEqual([
      { code: 'VolumeUnbound', claim: 'data', storageClass: 'local', why: 'no-volume', candidates: 1 },
    ]);
  });

  it.each([
    { capacity: { storage: '5G' } },
    { accessModes: ['ReadOnlyMany'] },
    { volumeMode: 'Block' },
    { storageClassName: 'other' },
    { volumeAttributesClassName: 'gold' },
    { claimRef: { namespace: 'default', name: 'other' } },
    { status: { phase: 'Released' } },
  ])('cannot have a volume with %j', (fields) => {
    expect(judge(mounting('data'), [...nodes, local, waiting('data'), free('disk', 'a', fields)]).fits).toEqual([]);
  });

  it('takes only the volume that is reserved for it', () => {
    const reserved = free('reserved', 'b', { claimRef: { namespace: 'default', name: 'data' } });
    expect(judge(mounting('data'), [...nodes, local, waiting('data'), free('disk', 'a'), reserved]).fits).toEqual([
      'b',
    ]);
  });

  it("does not share a volume with the pod's other claim", () => {
    const cluster = [
      ...nodes,
      local,
      waiting('one'),
      waiting('two'),
      free('a1', 'a'),
      free('b1', 'b'),
      free('b2', 'b'),
    ];
    expect(judge(mounting('one', 'two'), cluster).fits).toEqual(['b']);
  });

  it('is provisioned only where its class allows, and on the node already chosen for it', () => {
    const zonal = storageClass('local', {
      allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['south'] }] }],
    });
    expect(judge(mounting('data'), [...nodes, zonal, waiting('data')]).on).toMatchObject({
      a: [{ why: 'topology' }],
      b: [],
    });
    const chosen = waiting('data', { metadata: { annotations: { 'volume.kubernetes.io/selected-node': 'a' } } });
    expect(judge(mounting('data'), [...nodes, storageClass('local'), chosen]).on).toMatchObject({
      a: [],
      b: [{ why: 'selected-node' }],
    });
  });

  it('is provisioned nowhere by a class whose manifest gives a topology no values', () => {
    const valueless = storageClass('local', { allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE }] }] });
    expect(judge(mounting('data'), [...nodes, valueless, waiting('data')]).fits).toEqual([]);
  });

  it('is unchecked when volumes cannot be read, or the capacity that its driver tracks', () => {
    expect(judge(mounting('data'), [...nodes, local, waiting('data')], { PersistentVolume: UNREADABLE })).toMatchObject(
      {
        fits: ['a', 'b'],
        unchecked: [{ kind: 'PersistentVolume' }],
      },
    );
    const driver = { kind: 'CSIDriver', metadata: { name: 'disk.example.com' }, spec: { storageCapacity: true } };
    expect(
      judge(mounting('data'), [...nodes, storageClass('local'), waiting('data'), driver], {
        CSIStorageCapacity: UNREADABLE,
      }).unchecked,
    ).toEqual([
      { what: 'storage-capacity', claim: 'data', storageClass: 'local', driver: 'disk.example.com', gap: UNREADABLE },
    ]);
  });
});

describe("a bound volume's host names", () => {
  const within = (key, ...values) => ({ key, operator: 'In', values });
  const tiedTo = (...terms) => [
    boundClaim('data'),
    volume('data', {
      nodeAffinity: { required: { nodeSelectorTerms: terms.map((matchExpressions) => ({ matchExpressions })) } },
    }),
  ];
  const lacking = (key, values) => [
    { code: 'VolumeNodeAffinity', terms: [{ requirements: [{ requirement: { key, values } }] }] },
  ];

  it('overrule its other terms in 1.31.0, and not in 1.32', () => {
    const cluster = [...nodes, ...tiedTo([within(ZONE, 'south')], [within(HOSTNAME, 'a')])];
    expect(judgeOn(31, mounting('data'), cluster).on).toMatchObject({ a: [], b: lacking(HOSTNAME, ['a']) });
    expect(judgeOn(32, mounting('data'), cluster).fits).toEqual(['a', 'b']);
  });

  it("are taken for the nodes' own names in 1.31.0, and not in 1.32", () => {
    const cluster = [
      inZone('a.internal', 'north', { labels: { [HOSTNAME]: 'a' } }),
      ...tiedTo([within(HOSTNAME, 'a')]),
    ];
    expect(judgeOn(31, mounting('data'), cluster).on['a.internal']).toMatchObject(lacking('metadata.name', ['a']));
    expect(judgeOn(32, mounting('data'), cluster).fits).toEqual(['a.internal']);
  });

  it('rule nothing out when they contradict each other', () => {
    const cluster = [...nodes, ...tiedTo([within(HOSTNAME, 'a'), within(HOSTNAME, 'c')], [within(ZONE, 'south')])];
    expect(judgeOn(31, mounting('data'), cluster).fits).toEqual(['b']);
  });
});
