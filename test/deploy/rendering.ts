// Turns the shipped manifests into objects, with the real kustomize and helm.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { output, scratchFolder } from '../support/processes.ts';
import { KUBERNETES_VERSION, program, projectRoot } from '../support/programs.ts';

export const inProject = (path) => join(projectRoot, path);
export const readProject = (path) => readFileSync(inProject(path), 'utf8');
export const CHART = inProject('manifests/chart');
export const ruleFile = () => parse(readProject('config/prometheus-rules.yaml'));
export const shippedRules = () => ruleFile().groups.flatMap(({ rules }) => rules);

const objectsIn = (text) =>
  parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter(Boolean);

export const ofKind = (objects, kind) => objects.find((object) => object.kind === kind);
export const containerOf = (workload) => workload.spec.template.spec.containers[0];

/** Writes a user's own overlay, and returns its folder. */
export function overlay({ on = 'base', components = [], ...settings } = {}, files = {}) {
  const folder = scratchFolder();
  const from = (path) => relative(folder, inProject(`manifests/${path}`));
  const kustomization = {
    resources: [from(on)],
    components: components.map((name) => from(`components/${name}`)),
    ...settings,
  };
  for (const [name, content] of Object.entries({ ...files, 'kustomization.yaml': kustomization })) {
    writeFileSync(join(folder, name), JSON.stringify(content));
  }
  return folder;
}

export async function kustomize(folder) {
  return objectsIn(await output(program('kustomize'), ['build', folder]));
}

export function helm(args, values?) {
  const home = scratchFolder();
  return output(program('helm'), values ? [...args, '--values', '-'] : args, {
    input: JSON.stringify(values),
    env: { HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home },
  });
}

export async function renderChart(values = {}, flags = ['--no-hooks']) {
  const target = ['--namespace', 'taintwarden', '--kube-version', KUBERNETES_VERSION];
  return objectsIn(await helm(['template', 'taintwarden', CHART, ...target, ...flags], values));
}

/** One line for each right that the roles grant, such as "Role get leases.coordination.k8s.io/taintwarden". */
export function rightsIn(objects) {
  return objects
    .flatMap(({ kind, rules = [] }) =>
      rules.flatMap(({ apiGroups, resources, verbs, resourceNames = [''] }) =>
        apiGroups.flatMap((group) =>
          resources.flatMap((resource) =>
            verbs.flatMap((verb) =>
              resourceNames.map((name) => `${kind} ${verb} ${resource}${group && `.${group}`}${name && `/${name}`}`),
            ),
          ),
        ),
      ),
    )
    .sort();
}
