// Rewrites the files that are derived from others. Tests fail when one is out of date.
import { writeFileSync } from 'node:fs';
import { policyJsonSchema } from '../src/policy/schema.ts';

writeFileSync(
  new URL('../config/policy.schema.json', import.meta.url),
  `${JSON.stringify(policyJsonSchema(), undefined, 2)}\n`,
);
