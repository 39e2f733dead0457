// Finds the real programs that tests run against, and installs those that conda-forge has.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { imageNodeToolset } from './image-node.ts';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const KUBERNETES_VERSION = '1.34.3';
export const CONTROL_PLANE = ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubectl'];

const cache = join(projectRoot, '.cache', 'programs');

function kubernetesToolset(version = KUBERNETES_VERSION) {
  return {
    folder: join(cache, `kubernetes-${version}`),
    programs: CONTROL_PLANE,
    packages: [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd=3.4.16'],
    // Whatever is on PATH stands in for the default version only; another version was asked for by name.
    exact: version !== KUBERNETES_VERSION,
  };
}

export const manifestToolset = {
  folder: join(cache, 'manifests'),
  programs: ['kustomize', 'helm'],
  packages: ['kustomize=5.8.1', 'kubernetes-helm=4.2.0'],
  exact: false,
};

const debianPackages = {
  prometheus: 'prometheus',
  promtool: 'prometheus',
  'prometheus-alertmanager': 'prometheus-alertmanager',
  amtool: 'prometheus-alertmanager',
};

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function toolsetOf(name, version?) {
  return [kubernetesToolset(version), manifestToolset, imageNodeToolset].find((toolset) =>
    toolset.programs.includes(name),
  );
}

/** Looks in TAINTWARDEN_TEST_BIN, then on PATH, then in the cache. */
export function findProgram(name, version?) {
  const toolset = toolsetOf(name, version);
  const given = toolset?.exact ? [] : [process.env.TAINTWARDEN_TEST_BIN, ...(process.env.PATH ?? '').split(delimiter)];
  return [...given, toolset && join(toolset.folder, 'bin')]
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

export function program(name, version?) {
  const path = findProgram(name, version);
  if (!path) throw new Error(howToGet([name]));
  return path;
}

export function howToGet(names) {
  const ways = new Set(
    names.map((name) =>
      toolsetOf(name)
        ? 'install micromamba, mamba or conda, which then fetch them from conda-forge'
        : `install Debian's ${debianPackages[name] ?? name} package`,
    ),
  );
  return `needs ${names.join(', ')}: put them on PATH or in the folder TAINTWARDEN_TEST_BIN, or ${[...ways].join(' and ')}`;
}

/** Returns the programs that are still missing afterwards. */
export function install(toolset, version?) {
  const missing = () => toolset.programs.filter((name) => !findProgram(name, version));
  const installer = ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name)).find(Boolean);
  if (missing().length > 0 && installer) {
    console.error(`Installing ${toolset.packages.join(', ')} from conda-forge into .cache/`);
    mkdirSync(cache, { recursive: true });
    const options = ['--yes', '--quiet', '--prefix', toolset.folder, '--override-channels', '--channel', 'conda-forge'];
    spawnSync(installer, ['create', ...options, ...toolset.packages], { stdio: ['ignore', 'ignore', 'inherit'] });
  }
  return missing();
}

export function installControlPlane(version?) {
  return install(kubernetesToolset(version), version);
}
