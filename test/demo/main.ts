import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startControlPlane } from '../support/control-plane.ts';
import { howToGet, installControlPlane, projectRoot } from '../support/programs.ts';
import { scenarioObjects, scenarioPath } from '../support/scenarios.ts';
import { eventually } from '../support/wait.ts';
import { install } from '../support/warden.ts';
import { cureIncident } from './incident.ts';
import { answerTo, chapter, say, show } from './narration.ts';

const OTHER_INCIDENTS = {
  'injected-architecture': 'A pod that asks for an architecture that its author never wrote',
  'allocatable-is-not-free': 'Nodes that look large enough, and are not',
  'selector-matches-nothing': 'A selector that matches none of 98 nodes',
  'spread-label-missing': 'A spread over zones, in a cluster that has none',
};

const PAGE = process.env.TAINTWARDEN_DEMO_PAGE ?? join(projectRoot, '.cache', 'demo-status.html');

/** Both return the page of the incident. */
async function onRealCluster() {
  say('Starting a throw-away etcd, kube-apiserver and kube-scheduler on loopback.');
  const plane = await startControlPlane();
  try {
    const warden = await install(plane);
    // The controller runs as a process here, so its Deployment would only show as stuck.
    await plane.api.delete('/apis/apps/v1/namespaces/taintwarden/deployments/taintwarden');
    const page = await cureIncident(warden);
    for (const [scenario, title] of Object.entries(OTHER_INCIDENTS)) {
      await warden.reset();
      chapter(title);
      const stuck = (await warden.stage(scenarioObjects(scenario))).at(-1);
      await eventually(async () => (await plane.api.get(stuck)).status.conditions?.length > 0);
      await show(['explain', stuck.metadata.name, '-n', stuck.metadata.namespace], ['--kubeconfig', plane.kubeconfig]);
    }
    return page;
  } finally {
    await plane.stop();
    say('The control plane is stopped, and its files are deleted.');
  }
}

async function fromFiles(missing) {
  say(`There is no control plane here, so the incidents are explained from files, and no taint is removed.`);
  say(`The live demo ${howToGet(missing)}.`);
  const file = (scenario) => ['-f', relative(process.cwd(), scenarioPath(scenario))];
  chapter('Two jobs stay Pending behind an orphaned taint');
  await show(['taints', ...file('orphaned-taint')]);
  await show(['explain', ...file('orphaned-taint')]);
  for (const [scenario, title] of Object.entries(OTHER_INCIDENTS)) {
    chapter(title);
    await show(['explain', ...file(scenario)]);
  }
  return answerTo(['status', '-o', 'html', ...file('orphaned-taint')]);
}

const missing = installControlPlane();
try {
  const page = await (missing.length === 0 ? onRealCluster() : fromFiles(missing));
  mkdirSync(dirname(PAGE), { recursive: true });
  writeFileSync(PAGE, page);
  chapter('The first incident as a page, from `taintwarden status -o html`');
  say(`Open ${pathToFileURL(PAGE)}`);
} catch (error) {
  console.error(`The demo failed: ${error.message}`);
  process.exit(1);
}
