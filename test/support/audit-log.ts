import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { removeScratch, scratchFolder } from './processes.ts';

/** The API server's own record of one user's requests. Each is written before it is answered. */
export function useAuditLog(user) {
  const folder = scratchFolder();
  const [policy, log] = [join(folder, 'policy.json'), join(folder, 'audit.log')];
  const rules = [{ level: 'Metadata', users: [user], omitStages: ['ResponseStarted', 'ResponseComplete'] }];
  writeFileSync(policy, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  afterAll(() => removeScratch(folder));
  return {
    apiServerFlags: { 'audit-policy-file': policy, 'audit-log-path': log },
    requests: () =>
      readFileSync(log, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  };
}
