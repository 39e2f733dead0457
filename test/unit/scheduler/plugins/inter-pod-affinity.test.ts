import { describe, expect, it } from 'vitest';
import { node, runningPod } from '../../../support/objects.ts';
import { HOSTNAME, inZone, judge, judgeOn, nominee, required, UNREADABLE, ZONE } from '../fitting.ts';

const nodes = [inZone('a', 'north'), inZone('b', 'north'), inZone('c', 'south'), node('d')];
const term = (app, fields = {}) => ({ topologyKey: ZONE, labelSelector: { matchLabels: { app } }, ...fields });
const near = (...terms) => ({ affinity: { podAffinity: required(terms) } });
const awayFrom = (...terms) => ({ affinity: { podAntiAffinity: required(terms) } });
const db = (options = {}) => runningPod('db', 'a', { labels: { app: 'db' }, ...options });
const blue = { kind: 'Namespace', metadata: { name: 'blue', labels: { team: 'blue' } } };

describe('pod affinity', () => {
  it('needs a matching pod in the domain', () => {
    const { fits, on } = judge(near(term('db')), [...nodes, db()]);
    expect(fits).toEqual(['a', 'b']);
    expect(on).toMatchObject({
      c: [{ code: 'PodAffinity', domain: 'south', matching: 1 }],
      d: [{ domain: undefined }],
    });
  });

  it('needs one pod that matches all of its terms', () => {
    const cache = runningPod('cache', 'a', { labels: { app: 'cache' } });
    expect(judge(near(term('db'), term('cache')), [...nodes, db(), cache]).fits).toEqual([]);
  });

  it('lets the first pod of a group go to any node that has the label', () => {
    expect(judge({ labels: { app: 'db' }, ...near(term('db')) }, nodes).fits).toEqual(['a', 'b', 'c']);
  });

  it('is not met by a pod that is only nominated, but names it', () => {
    const { fits, on } = judge(near(term('db')), [...nodes, nominee('a', { labels: { app: 'db' } })]);
    expect(fits).toEqual([]);
    expect(on).toMatchObject({ a: [{ awaited: { name: 'nominee' } }], b: [{ awaited: undefined }] });
  });

  it.each([
    [{}, []],
    [{ namespaces: ['blue'] }, ['a', 'b']],
    [{ namespaceSelector: {} }, ['a', 'b']],
    [{ namespaceSelector: { matchLabels: { team: 'blue' } } }, ['a', 'b']],
    [{ namespaceSelector: { matchLabels: { team: 'red' } } }, []],
  ])('with %j and its pod in another namespace, fits %j', (fields, fits) => {
    expect(judge(near(term('db', fields)), [...nodes, blue, db({ namespace: 'blue' })]).fits).toEqual(fits);
  });

  it('is not blamed when the pod that it wants could be out of sight', () => {
    const gaps = { Pod: { type: 'partial', detail: '', namespaces: ['default'] } };
    expect(judge(near(term('db')), nodes, gaps).fits).toEqual([]);
    expect(judge(near(term('db', { namespaces: ['blue'] })), nodes, gaps).fits).toEqual(['a', 'b', 'c']);
    const byTeam = near(term('db', { namespaceSelector: { matchLabels: { team: 'blue' } } }));
    expect(judge(byTeam, nodes, { Namespace: UNREADABLE })).toMatchObject({
      fits: ['a', 'b', 'c'],
      unchecked: [{ kind: 'Namespace' }],
    });
  });
});

describe('pod anti-affinity', () => {
  it('closes the whole domain, and no node that lacks the label', () => {
    const { fits, on } = judge(awayFrom(term('web'), term('db')), [...nodes, db()]);
    expect(fits).toEqual(['c', 'd']);
    expect(on.b).toMatchObject([{ code: 'PodAntiAffinity', index: 1, domain: 'north', other: { name: 'db' } }]);
  });

  it('narrows by label keys', () => {
    const cluster = [...nodes, db({ labels: { app: 'db', tenant: 'x' } })];
    const fitsOf = (keys) => judge({ labels: { tenant: 'y' }, ...awayFrom(term('db', keys)) }, cluster).fits;
    expect(fitsOf({ matchLabelKeys: ['tenant'] })).toHaveLength(4);
    expect(fitsOf({ mismatchLabelKeys: ['tenant'] })).toEqual(['c', 'd']);
  });

  it('works from the other side too', () => {
    expect(judge({ labels: { app: 'web' } }, [...nodes, db(awayFrom(term('web')))]).on.b).toMatchObject([
      { code: 'ExistingPodAntiAffinity', domain: 'north', other: { name: 'db' } },
    ]);
  });

  it('of a nominated pod counts only when the scheduler has another reason to look', () => {
    const cluster = [...nodes, nominee('a', awayFrom(term('web')))];
    expect(judge({ labels: { app: 'web' } }, cluster).fits).toHaveLength(4);
    expect(judge({ labels: { app: 'web' }, ...awayFrom(term('other')) }, cluster).fits).toEqual(['b', 'c', 'd']);
  });
});

describe('a namespace selector that only excludes', () => {
  const notBlue = { namespaceSelector: { matchExpressions: [{ key: 'team', operator: 'NotIn', values: ['blue'] }] } };

  it("leaves no namespace out of the pod's own terms from 1.34", () => {
    const cluster = [...nodes, blue, db({ namespace: 'blue' })];
    expect(judgeOn(34, awayFrom(term('db', notBlue)), cluster).fits).toEqual(['c', 'd']);
    expect(judgeOn(34, near(term('db', notBlue)), cluster).fits).toEqual(['a', 'b']);
  });

  it('excludes as written up to 1.33', () => {
    const cluster = [...nodes, blue, db({ namespace: 'blue' })];
    expect(judgeOn(33, awayFrom(term('db', notBlue)), cluster).fits).toEqual(['a', 'b', 'c', 'd']);
    expect(judgeOn(33, near(term('db', notBlue)), cluster).fits).toEqual([]);
  });

  it('needs the namespaces to be readable only where it excludes', () => {
    const uncheckedOn = (release) =>
      judgeOn(release, near(term('db', notBlue)), nodes, { Namespace: UNREADABLE }).unchecked;
    expect(uncheckedOn(33)).toMatchObject([{ kind: 'Namespace' }]);
    expect(uncheckedOn(34)).toEqual([]);
  });

  it("does leave them out of a running pod's terms", () => {
    expect(
      judge({ namespace: 'blue', labels: { app: 'web' } }, [...nodes, blue, db(awayFrom(term('web', notBlue)))]).fits,
    ).toHaveLength(4);
  });
});

describe('anti-affinity to a pod on almost every node', () => {
  const names = Array.from({ length: 150 }, (_, at) => `node-${at}`);
  const agents = names.map((name) => runningPod(`on-${name}`, name, { labels: { app: 'agent' } }));
  const twin = node('twin', { labels: { [HOSTNAME]: 'node-7' } });
  const abroad = runningPod('abroad', 'other', { namespace: 'blue', labels: { app: 'agent' } });
  const objects = [...[...names, 'free', 'other'].map((name) => node(name)), twin, abroad, ...agents];

  it('names the pod in each domain, even where two nodes have one host name', () => {
    const { fits, on } = judge(awayFrom(term('agent', { topologyKey: HOSTNAME })), objects);
    expect(fits).toEqual(['free', 'other']);
    expect(on).toMatchObject({
      'node-3': [{ other: { name: 'on-node-3' } }],
      twin: [{ other: { name: 'on-node-7' } }],
    });
  });

  it('names the pod on each node, from the first to the last, where every host name is unique', () => {
    const unique = objects.filter((one) => one !== twin);
    const { fits, on } = judge(awayFrom(term('agent', { topologyKey: HOSTNAME })), unique);
    expect(fits).toEqual(['free', 'other']);
    expect(names.map((name) => on[name][0].other.name)).toEqual(names.map((name) => `on-${name}`));
  });
});
