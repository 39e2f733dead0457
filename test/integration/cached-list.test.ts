import { afterAll, beforeAll, expect, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { findConnection } from '../../src/kube/connection.ts';
import { listAll } from '../../src/kube/list.ts';
import { watchedObjects } from '../../src/live/resources.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { pod } from '../support/objects.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';

for (const [hasCache, pages] of [
  [true, 1],
  [false, 3],
]) {
  suite(`a list that may lag, from an API server ${hasCache ? 'with' : 'without'} a cache`, CONTROL_PLANE, () => {
    let plane;
    beforeAll(async () => {
      plane = await startControlPlane({ scheduler: false, apiServerFlags: { 'watch-cache': hasCache } });
      // Each spans many chunks.
      const annotations = { padding: 'x'.repeat(100_000) };
      for (const name of ['a', 'b', 'c', 'd', 'e']) await plane.api.create(pod(name, { annotations }));
    });
    afterAll(() => plane?.stop());

    test.each(['protobuf', 'JSON'])(`has in %s what an exact one has, in ${pages} of the pages`, async (format) => {
      let calls = 0;
      const connection = findConnection({ kubeconfig: plane.kubeconfig }, {});
      const client = new KubeClient(connection, { userAgent: 'test', compress: true, onAnswer: () => calls++ });
      const { path, protobuf } = watchedObjects('Pod');
      const list = async (fromCache) => {
        const objects = [];
        calls = 0;
        const collection = { path, protobuf: format === 'protobuf' ? protobuf : undefined, pageSize: 2, fromCache };
        expect(await listAll(client, collection, (object) => objects.push(object))).toMatch(/^\d+$/);
        return objects;
      };
      const exact = await list(false);
      expect([exact.length, calls]).toEqual([5, 3]);
      await eventually(async () => expect(await list(true)).toEqual(exact));
      expect(calls).toBe(pages);
      client.close();
    });
  });
}
