import { describe, expect, it } from 'vitest';
import { FOUNDATION, generate } from '../../../conformance/generator.ts';
import { ask } from '../../../support/devices.ts';
import { explanationOf } from '../../../support/diagnoses.ts';
import { HOUR, iso } from '../../../support/objects.ts';
import { NOW } from '../../../support/reports.ts';
import { answerIn, fixTexts } from '../scale-up/autoscaled.ts';
import { CLASS, CLUSTER, G1, G2, HOLDERS, holder, NODES, replicasWanting, wanting } from './device-cluster.ts';

describe('too few are free', () => {
  const explained = (options?, holders = HOLDERS) =>
    explanationOf([CLUSTER, holders, wanting([ask({ count: 2 })], options)].flat(2));

  it("says how many, and names another namespace's pod in the evidence alone", () => {
    const { summary, evidence, note } = explained();
    expect(summary).toContain(
      '6 match, and 1 is free. On g1, 4 match, and 1 is free. The rest are held by a pod of another namespace and pod train.',
    );
    expect(evidence).toContain('pod other/hidden');
    expect(JSON.stringify(note)).not.toContain('hidden');
  });

  it('offers to stop a holder only if its priority is lower, and keeps its name from the tenant', () => {
    const holders = [
      holder('hidden', G1, [0, 1, 2, 3], { namespace: 'other' }),
      holder('x', G2, [0, 1], { priority: 9 }),
    ];
    expect(explained({}, holders).plans).toEqual(['add-node']);
    const { plans, fixes } = explained({ priority: 5 }, holders);
    expect(plans).toEqual(['add-node', 'make-room on g1']);
    expect(fixes[1].text).toMatch(/^Stop a pod of another namespace, of lower priority/);
  });

  it('counts the replicas that a terminating holder, or new nodes, make room for', async () => {
    const ending = (at) => holder('old', G1, [0, 1, 2, 3], { metadata: { deletionTimestamp: iso(at) } });
    const fixesWith = async (at) =>
      fixTexts(await answerIn([NODES, CLASS, G1, ending(at), replicasWanting(3, [ask({ count: 2 })])]));
    expect(await fixesWith(NOW)).toEqual([
      'Wait for pod old to finish terminating. That places 2 of the 3 waiting pods.',
      'Add 2 nodes the size of g1, each with devices like those of g1. All 3 waiting pods then fit.',
    ]);
    expect((await fixesWith(NOW - 90_000))[0]).toMatch(/^Wait for pod old/);
    expect((await fixesWith(NOW - HOUR))[0]).toMatch(/^Find out what keeps pod old from ending/);
  });
});

it("on generated clusters, an answer has no hole in it, and names no other namespace's claim or pod", () => {
  const summaries = [1, 2, 3].flatMap((seed) => {
    const { cluster, pods } = generate(seed, { pods: 60, deviceShare: 1 });
    return pods.map((waiting) => {
      const { note, evidence } = explanationOf([...FOUNDATION, ...cluster, waiting]);
      const strangers = cluster.filter(
        ({ metadata }) => ![undefined, waiting.metadata.namespace].includes(metadata.namespace),
      );
      const names = strangers
        .filter(({ kind }) => /^(Pod|ResourceClaim)$/.test(kind))
        .map(({ metadata }) => metadata.name);
      expect(`${note.summary} ${note.fix}`).not.toMatch(new RegExp(`\\b(${names.join('|')})\\b`));
      expect(`${note.summary} ${note.fix ?? ''} ${evidence}`).not.toMatch(/undefined|NaN|Infinity|\[object/);
      return note.summary;
    });
  });
  expect(summaries.filter((summary) => summary.includes('too few are free')).length).toBeGreaterThan(5);
});
