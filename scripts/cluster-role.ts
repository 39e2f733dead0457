// The controller's cluster-wide rights, from what each kind declares.
import { STATUS_CONFIG_MAP } from '../src/api/well-known.ts';
import { KINDS, type Kind, RESOURCES } from '../src/resources/kinds.ts';
import { type AnyResource, groupsOf, type Verb } from '../src/resources/resource.ts';

const VERB_ORDER: readonly Verb[] = ['get', 'list', 'watch', 'create', 'patch'];

interface Rule {
  readonly groups: readonly string[];
  readonly name: string | undefined;
  readonly verbs: readonly Verb[];
  readonly optional: boolean;
}

function rulesOf(resource: AnyResource): Rule[] {
  const { reading, verbs = [], optionalVerbs = [] } = resource;
  const reads: Verb[] = reading.type !== 'on-demand' ? ['list', 'watch'] : reading.by ? [reading.by] : [];
  const name = reading.type === 'by-name' ? reading.name : undefined;
  const rule = (granted: readonly Verb[], optional: boolean): Rule => ({
    groups: groupsOf(resource),
    name,
    verbs: VERB_ORDER.filter((verb) => granted.includes(verb)),
    optional,
  });
  const rules = reading.optional
    ? [rule(verbs, false), rule([...reads, ...optionalVerbs], true)]
    : [rule([...reads, ...verbs], false), rule(optionalVerbs, true)];
  return rules.filter((one) => one.verbs.length > 0);
}

/** The chart can withhold a right that only explanations need. The autoscaler's Lease bears on verdicts. */
function isWithholdable(kind: Kind, { optional }: Rule): boolean {
  return optional && kind !== 'Lease';
}

/** Entries of `rules`, as YAML. Kinds with the same rights in one group share an entry. */
function entries(withholdable: boolean): string {
  const plurals = new Map<string, string[]>();
  for (const kind of KINDS) {
    const rules = rulesOf(RESOURCES[kind]).filter((rule) => isWithholdable(kind, rule) === withholdable);
    for (const key of rules.map((rule) => JSON.stringify(rule)))
      plurals.set(key, [...(plurals.get(key) ?? []), RESOURCES[kind].plural]);
  }
  const lines = [...plurals].flatMap(([key, resources]) => {
    const { groups, name, verbs, optional }: Rule = JSON.parse(key);
    return [
      optional && !withholdable && '# Optional: the controller works without it.',
      `- apiGroups: [${groups.map((group) => group || '""').join(', ')}]`,
      `  resources: [${resources.join(', ')}]`,
      name && `  resourceNames: [${name}]`,
      `  verbs: [${verbs.join(', ')}]`,
    ];
  });
  return lines.map((line) => (line ? `  ${line}\n` : '')).join('');
}

const WITHHOLDABLE =
  '  # The rest are optional too. They show node groups, devices, storage, quotas, queues, and workloads that lack pods.\n';

export function clusterRules(): string {
  return entries(false) + WITHHOLDABLE + entries(true);
}

/** In the chart, the patch on nodes and the name of the autoscaler's status follow the policy. */
export function chartClusterRules(): string {
  const statusName = `{{ dig "autoscaler" "statusConfigMap" "${STATUS_CONFIG_MAP}" .Values.policy | quote }}`;
  const optional = `  {{- if dig "optional" true .Values.rbac }}\n${WITHHOLDABLE}${entries(true)}  {{- end }}\n`;
  return (entries(false) + optional)
    .replace(/(?<=\[nodes\]\n.*), patch/, '{{ if include "taintwarden.writesNodes" . }}, patch{{ end }}')
    .replace(`[${STATUS_CONFIG_MAP}]`, `[${statusName}]`);
}
