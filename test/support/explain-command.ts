// Runs `explain`, or another command, in this process, on a dump of some objects.
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { runProgram } from '../../src/cli/program.ts';
import { systemClock } from '../../src/kube/clock.ts';

/** Returns the exit status. */
export async function run(items, args, stdout, stderr, command = 'explain') {
  const stdin = Readable.from([Buffer.from(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))]);
  let status = 0;
  const setExitStatus = (code) => {
    status = code;
  };
  await runProgram([command, '-f', '-', ...args], {
    stdin,
    stdout,
    stderr,
    env: {},
    clock: systemClock,
    setExitStatus,
  });
  return status;
}

export async function explain(items, args = [], { isTTY = false, columns, command } = {}) {
  const [stdout, stderr] = [Object.assign(new PassThrough(), { isTTY, columns }), new PassThrough()];
  const printed = Promise.all([text(stdout), text(stderr)]);
  const status = await run(items, args, stdout, stderr, command);
  stdout.end();
  stderr.end();
  const [out, error] = await printed;
  return { status, out, error };
}

/** The JSON report, with the exit status under --exit-code. */
export async function reportOn(items, ...args) {
  const { status, out, error } = await explain(items.flat(), [...args, '-o', 'json', '--exit-code']);
  return status === 2 ? { status, error } : { status, ...JSON.parse(out) };
}
