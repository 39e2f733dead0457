// The incident that taintwarden exists for, beside a node that is really being drained.
import { autoscalerEvent, HARD, HOUR } from '../support/objects.ts';
import { scenarioObjects } from '../support/scenarios.ts';
import { eventually } from '../support/wait.ts';
import { orphan, policyWith } from '../support/warden.ts';
import { answerTo, chapter, say, show, showOutput } from './narration.ts';

const CONFIRM_FOR = '4s';

async function stage(warden) {
  await warden.stage(scenarioObjects('orphaned-taint'));
  // Its taint is as stale as an orphan's. Only the autoscaler's event shows that it is in use again.
  const [draining] = await warden.stage(orphan('compute-draining', { taintedAt: Date.now() - 26 * HOUR }));
  await warden.plane.api.create(autoscalerEvent(draining, { message: 'marked the node as toBeDeleted/unschedulable' }));
}

function logLine({ time, msg, node, verdict, reason, next }) {
  return `${time.slice(11, 19)}  ${node}: ${verdict ? `${verdict} (${reason}). ${next}` : msg}`;
}

/** Returns the page of the cluster as it was before the cure. */
export async function cureIncident(warden) {
  const { plane } = warden;
  const cluster = ['--kubeconfig', plane.kubeconfig];
  const solvers = async () =>
    (await plane.api.list('/api/v1/pods')).filter(({ metadata }) => metadata.name.startsWith('solver-'));

  chapter('Two jobs stay Pending, and the scheduler does not say why');
  await stage(warden);
  await eventually(async () => (await solvers()).every(({ status }) => status.conditions?.length > 0));
  const [{ status }] = await solvers();
  say(`kube-scheduler: ${status.conditions[0].message.split('. ')[0]}\n`);
  await show(['explain'], cluster);

  chapter('Two nodes carry an old autoscaler taint. One of them is really being drained');
  await show(['taints'], cluster);
  const page = await answerTo(['status', '-o', 'html', ...cluster]);

  chapter(`The controller runs, with confirmFor cut from 3m to ${CONFIRM_FOR}`);
  await warden.setPolicy(policyWith({ confirmFor: CONFIRM_FOR }));
  const controller = await warden.start(['--leader-elect']);
  let told = 0;
  await eventually(() => {
    const lines = controller.logs().filter(({ node, key = HARD }) => node && key === HARD);
    for (const line of lines.slice(told)) say(logLine(line));
    told = lines.length;
    return lines.some(({ msg }) => msg === 'taint removed');
  });

  chapter('The real scheduler binds both pods, and the live node is untouched');
  await eventually(async () => (await solvers()).every(({ spec }) => spec.nodeName === 'compute-big'));
  if (!(await warden.hasHardTaint('compute-draining'))) throw new Error('the live taint was removed');
  const columns = (...specs) => `custom-columns=${specs.join(',')}`;
  showOutput(
    'kubectl get pods',
    await plane.kubectl([
      'get',
      'pods',
      'solver-249',
      'solver-250',
      '-o',
      columns('POD:.metadata.name', 'NODE:.spec.nodeName'),
    ]),
  );
  showOutput(
    'kubectl get nodes',
    await plane.kubectl([
      'get',
      'nodes',
      'compute-big',
      'compute-draining',
      '-o',
      columns('NODE:.metadata.name', 'TAINTS:.spec.taints[*].key'),
    ]),
  );

  chapter('The whole cluster on one screen, with what was removed');
  await show(['status'], cluster);
  return page;
}
