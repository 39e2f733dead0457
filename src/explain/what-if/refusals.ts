// Why the API server would not let a replica be created, and what to do before the manifests are applied.

import { groupBy } from '../../api/group-by.ts';
import { kubectlTarget, shellCommand } from '../../text/shell.ts';
import { listed } from '../../text/words.ts';
import { formatAmount, toQuantity } from '../amounts.ts';
import { type Account, type Advice, supply } from '../fixes/advice.ts';
import { patchCommand } from '../fixes/commands.ts';
import { guarded, replaceAt } from '../fixes/json-patch.ts';
import { isNearMiss } from '../fixes/spelling.ts';
import { numeral, sentences } from '../wording/phrases.ts';
import { mistakenUnit } from '../workloads/mistaken-unit.ts';
import { RETRY } from '../workloads/quota.ts';
import { unitOf } from '../workloads/quota-usage.ts';
import { refusalAccount } from '../workloads/refusal-advice.ts';
import type { Attempt } from './attempt.ts';
import type { Ledger } from './quotas.ts';
import type { World } from './world.ts';

function missingNamespace({ workload: { namespace } }: Attempt, { view }: World): Account {
  const meant = [...view.list('Namespace')].map(({ name }) => name).filter((name) => isNearMiss(namespace, name));
  const create = supply(
    'create the namespace, or add a Namespace to the manifests',
    shellCommand('kubectl', 'create', ...kubectlTarget('namespace', namespace)),
  );
  return {
    summary: `There is no namespace ${namespace}, and the manifests do not create it.`,
    advice:
      meant.length > 0
        ? [{ aim: 'correct-slip', text: `use the namespace ${listed(meant, 3, 'or')}` }, create]
        : [create],
  };
}

/** To figures that let in all that the manifests ask for, since any of their workloads may take what a raise frees. */
function raise(ledgers: readonly Ledger[], world: World): Advice {
  const raises = ledgers.flatMap(({ quota, hard, used, refused }) => {
    const figures = Object.keys(hard).flatMap((key) => {
      const enough = (used[key] ?? 0) + (refused[key] ?? 0);
      return refused[key] && enough > (hard[key] ?? 0) ? [{ key, to: toQuantity(unitOf(key), enough) }] : [];
    });
    const { name, namespace } = quota;
    const isWritten = world.isApplied('ResourceQuota', name, namespace);
    const patch = guarded(
      { spec: quota },
      figures.map(({ key, to }) => replaceAt(['spec', 'hard', key], to)),
    );
    const text = `quota ${name}${isWritten ? ', in its manifest,' : ''} to ${listed(
      figures.map(({ key, to }) => `${key}: ${to}`),
      9,
    )}`;
    const commands = isWritten ? [] : [patchCommand({ kind: 'resourcequota', name }, namespace, patch)];
    return figures.length > 0 ? [{ text, commands }] : [];
  });
  const text = `raise ${raises.map((one) => one.text).join(', and ')}. That lets in every replica`;
  return supply(text, ...raises.flatMap(({ commands }) => commands));
}

function fullQuota({ excesses, ledgers, created, wanted }: Attempt, world: World): Account {
  const each = [...groupBy(excesses, ({ ledger }) => ledger)].map(([{ quota, hard }, some]) => {
    const figures = some.map(({ key, used, asked }) => {
      const [inUse, allowed, more] = [used, hard[key] ?? 0, asked].map((amount) => formatAmount(unitOf(key), amount));
      return `${key} would have ${inUse} of ${allowed} used, and the next asks for ${more}`;
    });
    return `Quota ${quota.name} lets in ${created > 0 ? `only ${numeral(created)} of the ${numeral(wanted)}` : 'none'}: ${figures.join('; ')}.`;
  });
  const isShut = excesses.some(({ ledger, key }) => ledger.hard[key] === 0);
  const provisos = isShut ? ['a limit of 0 was not meant to keep such pods out'] : [];
  return { summary: sentences(...each), advice: [{ ...raise(ledgers, world), provisos }] };
}

/** Undefined where every replica would be created. */
export function refusalOf(attempt: Attempt, world: World): Account | undefined {
  const { refusal, excesses, workload, wanted } = attempt;
  if (refusal === 'no-namespace') return missingNamespace(attempt, world);
  if (wanted === 0 || (!refusal && excesses.length === 0)) return undefined;
  const { kind, name, namespace, origin, record } = workload;
  // Advice is worded for a workload's kind and name, and gives no command for a kind that kubectl does not know.
  const named = { kind: `the manifest of ${kind}`, name: `${name} (${origin})`, namespace, children: [], pods: [] };
  const head = record && kind !== 'Pod' ? { ...record, kind } : undefined;
  const slip = mistakenUnit({ ...named, head }, world.view);
  const family = { ...named, head: undefined };
  const account =
    refusal && refusal.type !== 'quota'
      ? refusalAccount(refusal, 'pod', family, world.background)
      : fullQuota(attempt, world);
  if (slip) return { summary: sentences(account.summary, slip.summary), advice: slip.advice };
  const isWritten = [...world.background.list('LimitRange', namespace)].some((one) =>
    world.isApplied('LimitRange', one.name, namespace),
  );
  const advice = account.advice.map((one) => ({
    ...one,
    text: one.text.replace(`. ${RETRY}`, ''),
    commands: isWritten && refusal?.type === 'limit-range' ? [] : one.commands,
  }));
  return { ...account, advice };
}
