import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from './programs.ts';

/** The image's heap flags under a memory limit, spelt so that a Node older than 24.6 takes them. */
export function heapFlags(limitMiB) {
  const [, flags] = readFileSync(join(projectRoot, 'Dockerfile'), 'utf8').match(/^ENV NODE_OPTIONS="(.*)"$/m);
  return flags.replace(/-percentage=([\d.]+)/, (_, percent) => `=${Math.floor((limitMiB * percent) / 100)}`).split(' ');
}
