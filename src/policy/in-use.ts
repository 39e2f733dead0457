// The policy that a command judges by, and where it came from.
import { DEFAULT_POLICY, type Policy } from './schema.ts';

export interface PolicyInUse {
  readonly policy: Policy;
  /** A snapshot keeps the source that its policy had. */
  readonly source: 'defaults' | 'file' | 'installed';
  /** The file's path, or the ConfigMap's namespace/name. */
  readonly name?: string;
  /** A sentence on why it may not be the controller's, or may not be safe. */
  readonly caveat?: string;
}

export const DEFAULTS_IN_USE: PolicyInUse = { policy: DEFAULT_POLICY, source: 'defaults' };

export function describePolicyInUse({ policy, source, name, caveat }: PolicyInUse): string {
  const which = {
    defaults: 'the default policy',
    file: `the policy in ${name}`,
    installed: `the installed policy, ${name}`,
  }[source];
  return [`Judged by ${which}${policy.dryRun ? ', which is a dry run' : ''}.`, caveat].filter(Boolean).join(' ');
}
