// What to do about each refusal to create a pod, but for a quota that is full.

import type { V1PodSpec } from '@kubernetes/client-node';
import { parseAmount } from '../../api/quantity.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { describeRefusal, isCertificateFault, unspecifiedPhrase } from '../../messages/refusal-wording.ts';
import type { LimitBreach, Refusal } from '../../messages/refused-creation.ts';
import { shellCommand } from '../../text/shell.ts';
import { listed } from '../../text/words.ts';
import { type Account, type Advice, forOwner, mend, supply } from '../fixes/advice.ts';
import { kubectl, patchCommand } from '../fixes/commands.ts';
import { guarded, type Patch, replaceAt, setAt } from '../fixes/json-patch.ts';
import { editOf, type Family } from './family.ts';
import { RETRY } from './quota.ts';

/** An init container that asks for no more than the largest container adds nothing to the pod's request. */
function requestsForInit(
  template: V1PodSpec,
  missing: Extract<Refusal, { type: 'quota-unspecified' }>['missing'],
): Patch {
  const wanted = new Map<number, Record<string, string>>();
  for (const { resource: key, containers } of missing) {
    const resource = key.replace(/^requests\./, '');
    const [largest] = template.containers
      .flatMap(({ resources }) => resources?.requests?.[resource] ?? resources?.limits?.[resource] ?? [])
      .sort((a, b) => parseAmount(resource, b) - parseAmount(resource, a));
    const indexes = containers.map(
      (name) => template.initContainers?.findIndex((one) => one.name === name && !one.restartPolicy) ?? -1,
    );
    if (!largest || indexes.length === 0 || indexes.includes(-1)) return [];
    for (const index of indexes) wanted.set(index, { ...wanted.get(index), [resource]: largest });
  }
  return [...wanted].map(([index, requests]) =>
    setAt(template, ['initContainers', index, 'resources', 'requests'], {
      ...template.initContainers?.[index]?.resources?.requests,
      ...requests,
    }),
  );
}

function forUnspecified(family: Family, { missing }: Extract<Refusal, { type: 'quota-unspecified' }>): Advice[] {
  const containers =
    listed([...new Set(missing.flatMap((one) => one.containers))]) || 'every container, init containers too';
  const patch = family.head?.template ? requestsForInit(family.head.template, missing) : [];
  const free = patch.length > 0 ? ". The largest container's figures add nothing to what the pod requests" : '';
  const advice = editOf(
    family,
    'supply',
    `set ${unspecifiedPhrase(missing.map(({ resource }) => resource))} on ${containers}`,
    patch,
  );
  return [
    { ...advice, text: advice.text + free },
    supply('give the namespace a LimitRange with defaults, which also covers containers that a webhook adds'),
  ];
}

function widenRange(breaches: readonly LimitBreach[], namespace: string, background: ClusterView): Advice[] {
  const found = [...background.list('LimitRange', namespace)].flatMap((range) => {
    const patch = range.limits.flatMap((item, index) =>
      breaches
        .filter(({ per, bound, resource, allowed }) => item.type === per && item[bound]?.[resource] === allowed)
        .map(({ bound, resource, asked }) => replaceAt(['spec', 'limits', index, bound, resource], asked)),
    );
    const operations = guarded({ spec: range }, patch);
    const target = { kind: 'limitrange', name: range.name };
    return patch.length > 0 ? { ...target, command: patchCommand(target, namespace, operations) } : [];
  });
  const names = found.length > 0 ? `LimitRange ${listed(found.map(({ name }) => name))}` : 'the LimitRange';
  const figures = listed(
    breaches.map(({ bound, resource, per, asked }) => `${bound} ${resource} per ${per} to ${asked}`),
  );
  const advice = supply(`in ${names}, set ${figures}. ${RETRY}`, ...found.map(({ command }) => command));
  return [{ ...advice, provisos: ["the namespace's other workloads may have that too"] }];
}

function forLimitRange(family: Family, all: readonly LimitBreach[], background: ClusterView): Advice[] {
  const boundOf = ({ bound, resource, per }: LimitBreach): string => `${bound} ${resource} ${per}`;
  // Of several containers that break one bound, the furthest out decides.
  const distance = ({ bound, resource, asked = '0' }: LimitBreach): number =>
    parseAmount(resource, asked) * (bound === 'min' ? -1 : 1);
  const breaches = [
    ...new Map(all.toSorted((a, b) => distance(a) - distance(b)).map((one) => [boundOf(one), one])).values(),
  ];
  const edits = breaches.map(({ bound, resource, per, allowed, field }) =>
    field === 'ratio'
      ? `keep each ${resource} limit within ${allowed} times its request`
      : `set the ${resource} ${field} of each ${per === 'Container' ? 'container' : per} to at ${bound === 'max' ? 'most' : 'least'} ${allowed}`,
  );
  if (breaches.some(({ asked }) => asked === undefined)) return [editOf(family, 'supply', listed(edits))];
  // To ask for more takes nothing from the workload, and to lower a namespace's floor would be the larger change.
  if (breaches.every(({ bound }) => bound === 'min')) return [editOf(family, 'change-intent', listed(edits))];
  return [...widenRange(breaches, family.namespace, background), editOf(family, 'change-intent', listed(edits))];
}

function forMissing(family: Family, { kind, name }: Extract<Refusal, { type: 'missing' }>): Advice[] {
  const field = `${kind.charAt(0).toLowerCase()}${kind.slice(1)}Name`;
  const scope = kind === 'ServiceAccount' ? ['-n', family.namespace] : [];
  const list = shellCommand('kubectl', 'get', kind.toLowerCase(), ...scope);
  const creation = kind === 'ServiceAccount' ? [kubectl('create', { kind, name }, family.namespace)] : [];
  const provisos = [
    'the name is not misspelt',
    ...(kind === 'ServiceAccount' ? ['it needs no roles or cloud identity, or give it those too'] : []),
  ];
  const create = supply(`create the ${kind} ${name}. ${RETRY}`, list, ...creation);
  return [
    { ...create, provisos, isOwners: kind === 'ServiceAccount' },
    editOf(family, 'correct-slip', `set ${field} to one that exists`),
  ];
}

function forOther(words: string, { kind, namespace }: Family): Advice {
  const [, claim] = /^pvc (\S+) is being deleted/.exec(words) ?? [];
  if (claim)
    return mend(
      `find out what holds claim ${claim}, such as a pod that still uses it or a finalizer. Once it has gone, a new and empty one is made`,
      kubectl('describe', { kind: 'pvc', name: claim }, namespace),
    );
  return kind === 'StatefulSet' && /metadata\.labels.*no more than 63/s.test(words)
    ? mend("create the StatefulSet again with a name of at most 52 characters, since its pods' labels add to it")
    : mend('correct what is named there');
}

function adviceFor(refusal: Exclude<Refusal, { type: 'quota' }>, family: Family, background: ClusterView): Advice[] {
  const { namespace } = family;
  const webhooks = shellCommand('kubectl', 'get', 'mutatingwebhookconfigurations,validatingwebhookconfigurations');
  switch (refusal.type) {
    case 'quota-unspecified':
      return forUnspecified(family, refusal);
    case 'quota-unknown':
      return [
        mend(
          'check that kube-controller-manager is running, and that no API of the cluster is unavailable',
          shellCommand('kubectl', 'get', 'apiservices'),
        ),
      ];
    case 'quota-scope':
      return [
        supply(`create a ResourceQuota in namespace ${namespace} whose scopeSelector has that scope`),
        editOf(family, 'change-intent', 'use a priority class that the namespace may have'),
      ];
    case 'limit-range':
      return forLimitRange(family, refusal.breaches, background);
    case 'request-above-limit':
      return [
        editOf(
          family,
          'supply',
          `give that container its own ${refusal.resource} limit, of at least ${refusal.request}`,
        ),
      ];
    case 'pod-security':
      return [
        {
          ...editOf(family, 'supply', 'set the security context as listed'),
          provisos: ['it can run without what it gives up'],
        },
        {
          aim: 'change-intent',
          text: 'if it needs those privileges, run it in a namespace whose label pod-security.kubernetes.io/enforce allows them',
          commands: [kubectl('get', { kind: 'Namespace', name: namespace }, undefined, '--show-labels')],
        },
      ];
    case 'scc':
      return [
        {
          ...editOf(family, 'supply', 'leave out what the SCC forbids, such as a fixed user or group'),
          provisos: ['it can run without that'],
        },
        { aim: 'change-intent', text: 'if it needs that, let its ServiceAccount use the narrowest SCC that allows it' },
      ];
    case 'missing':
      return forMissing(family, refusal);
    case 'denied':
      return [
        forOwner(
          supply(`change the workload as the ${refusal.by} asks, or ask whoever runs ${refusal.name} for an exception`),
        ),
      ];
    case 'webhook-down':
      return [
        mend(
          isCertificateFault(refusal.words)
            ? `renew the certificate of the webhook ${refusal.name}, or correct the caBundle in its configuration`
            : `get the service behind the webhook ${refusal.name} running. If its product was uninstalled, delete the configuration that it left`,
          webhooks,
        ),
      ];
    case 'namespace-terminating':
      return [];
    case 'other':
      return [forOwner(forOther(refusal.words, family))];
  }
}

/** The containers that a refusal blames, if the template has none of them. */
function injectedAmong(refusal: Refusal, { head }: Family): string[] {
  const named =
    refusal.type === 'quota-unspecified'
      ? refusal.missing.flatMap(({ containers }) => containers)
      : refusal.type === 'pod-security'
        ? [...refusal.violations.matchAll(/containers? ((?:"[^"]+"(?:, )?)+)/g)].flatMap(([, list = '']) =>
            list.replaceAll('"', '').split(', '),
          )
        : [];
  const own = [...(head?.template?.containers ?? []), ...(head?.template?.initContainers ?? [])];
  return own.length === 0 || own.some(({ name }) => named.includes(name)) ? [] : [...new Set(named)];
}

export function refusalAccount(
  refusal: Exclude<Refusal, { type: 'quota' }>,
  noun: string,
  family: Family,
  background: ClusterView,
): Account {
  const [summary, advice] = [describeRefusal(refusal, noun), adviceFor(refusal, family, background)];
  const injected = injectedAmong(refusal, family);
  if (injected.length === 0) return { summary, advice };
  const change =
    refusal.type === 'pod-security'
      ? `make ${listed(injected)} meet that level. A mesh's init container needs no privileges once its CNI plugin is in use`
      : `give ${listed(injected)} those figures`;
  return {
    summary: `${summary} A webhook adds ${injected.length === 1 ? 'that container' : 'those containers'}, which the template does not have.`,
    advice: [supply(`in the settings of that webhook, ${change}`), ...advice.slice(1)],
  };
}
