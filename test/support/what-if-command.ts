// Runs `what-if` in this process, with manifests on standard input.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { stringify } from 'yaml';
import { runProgram } from '../../src/cli/program.ts';
import { systemClock } from '../../src/kube/clock.ts';
import { removeScratch, scratchFolder } from './processes.ts';

export const asYaml = (objects) => objects.map((object) => stringify(object)).join('---\n');

/** `manifests` is text, bytes or a list of objects. */
export async function runWhatIf(manifests, args) {
  const stdin = Readable.from([Buffer.from(Array.isArray(manifests) ? asYaml(manifests) : manifests)]);
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const printed = Promise.all([text(stdout), text(stderr)]);
  let status = 0;
  const setExitStatus = (code) => {
    status = code;
  };
  await runProgram(['what-if', ...args], { stdin, stdout, stderr, env: {}, clock: systemClock, setExitStatus });
  stdout.end();
  stderr.end();
  const [out, error] = await printed;
  return { status, out, error };
}

/** Against a dump of `cluster`. */
export async function whatIfIn(cluster, manifests, args = ['-']) {
  const folder = scratchFolder();
  const dump = join(folder, 'cluster.json');
  writeFileSync(
    dump,
    JSON.stringify(Array.isArray(cluster) ? { apiVersion: 'v1', kind: 'List', items: cluster.flat(2) } : cluster),
  );
  try {
    return await runWhatIf(manifests, ['-f', dump, ...args]);
  } finally {
    removeScratch(folder);
  }
}

/** The JSON report, with the exit status under --exit-code. */
export async function reportIn(cluster, manifests, ...args) {
  const { status, out, error } = await whatIfIn(cluster, manifests, ['-', '-o', 'json', '--exit-code', ...args]);
  return status === 2 ? { status, error } : { status, ...JSON.parse(out) };
}
