// Faults that go on for long enough to span whole removals, and the short faults of the other groups.
import PQueue from 'p-queue';
import { HOUR, iso, MINUTE } from '../support/objects.ts';
import { sleep } from '../support/wait.ts';
import { workloadOf } from '../support/workloads.ts';
import { throttle } from './proxy.ts';
import { CONFIRM_FOR } from './time-scale.ts';

const SPELL = 6 * CONFIRM_FOR;
const FLOOD = { jobs: 100, podsEach: 5, lanes: 4 };
const REFUSAL = 'refused on a bad day';

/** Has the API server's own admission refuse the controller's writes to a Node wherever `condition` holds. */
function refusalOf(name, condition) {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name } };
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['nodes'] }];
  const expression = `!(request.userInfo.username.endsWith(':taintwarden') && ${condition})`;
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression, message: `${name} ${REFUSAL}` }] };
  return [
    { ...common, kind: 'ValidatingAdmissionPolicy', spec },
    { ...common, kind: 'ValidatingAdmissionPolicyBinding', spec: { policyName: name, validationActions: ['Deny'] } },
  ];
}

/** Pods that every other Job would place on a tainted node, and the rest nowhere. Returns all that it made. */
async function stuckJob(cluster, name, index) {
  const tolerations = index % 2 === 0 ? [{ key: 'dedicated', operator: 'Exists' }] : [];
  const options = { replicas: FLOOD.podsEach, tolerations, requests: { cpu: `${100 + index}m` } };
  const job = await cluster.create(workloadOf('Job', name, options));
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid: job.metadata.uid, controller: true }];
  const unscheduled = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable' };
  const status = { conditions: [{ ...unscheduled, lastTransitionTime: iso(Date.now()) }] };
  const { metadata, spec } = job.spec.template;
  const made = [job];
  for (let count = 0; count < FLOOD.podsEach; count++) {
    const own = { ...metadata, name: `${name}-${count}`, ownerReferences };
    made.push(await cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: own, spec, status }));
  }
  return made;
}

export function lastingFaults({ replicas, dice, cluster }) {
  const throttling = (headers?) => async () => {
    const rules = replicas.map(({ proxy }) => throttle(proxy, dice, headers));
    await sleep(SPELL);
    for (const rule of rules) rule.end();
    return rules.some(({ hits }) => hits > 0);
  };
  const refusing = (kind, condition) => async () => {
    const name = `${kind}-${Date.now()}`;
    const objects = await Promise.all(refusalOf(name, condition).map(cluster.create));
    await sleep(SPELL / 2);
    await Promise.all(objects.map(cluster.remove));
    return replicas.some(({ controller }) => controller.stdout.includes(`${name} ${REFUSAL}`));
  };
  return {
    'a steady 30% of 429s': throttling(),
    'a steady 30% of 429s, with Retry-After': throttling({ 'retry-after': '1' }),
    'writes to half of the nodes refused': refusing('writes', "object.metadata.name.matches('[02468]$')"),
    'fences allowed, removals refused': refusing('removals', 'object.spec != oldObject.spec'),
    'the replicas start with clocks that are hours ahead, and then step': async () => {
      const setErrors = (error) => replicas.map((replica, index) => replica.setClockError(error * (index + 1)));
      setErrors(3 * HOUR);
      await Promise.all(replicas.map((replica) => replica.signal('SIGKILL')));
      await sleep(SPELL);
      for (const error of dice.some([45 * MINUTE, -3 * HOUR], 2, 2)) {
        setErrors(error);
        await sleep(SPELL / 2);
      }
      setErrors(0);
      return true;
    },
    'a flood of Job pods': async () => {
      const queue = new PQueue({ concurrency: FLOOD.lanes });
      const prefix = `flood-${Date.now()}`;
      const jobs = Array.from(
        { length: FLOOD.jobs },
        (_, index) => () => stuckJob(cluster, `${prefix}-${index}`, index),
      );
      const made = (await queue.addAll(jobs)).flat();
      await sleep(SPELL / 2);
      await queue.addAll(made.map((object) => () => cluster.remove(object)));
      return true;
    },
  };
}
