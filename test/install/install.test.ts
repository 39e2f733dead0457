// Installs the package as users do, from a copy of this working tree, and runs it away from any checkout.
import { cpSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { startControlPlane } from '../support/control-plane.ts';
import { freePort, output, removeScratch, scratchFolder, start } from '../support/processes.ts';
import { CONTROL_PLANE, program, projectRoot } from '../support/programs.ts';
import { scenarioPath } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';

const INSTALL_TIMEOUT = 900_000;
// `npm test` exports settings of its own, such as the prefix, which a user's shell would not have.
const OUTSIDE_NPM = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name))
    .map((name) => [name, undefined]),
);

const npm = (args, cwd) =>
  output('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd, env: OUTSIDE_NPM });

async function copyOfProject() {
  const copy = scratchFolder();
  const git = (...args) =>
    output('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], { cwd: copy });
  const names = [
    'package.json',
    'package-lock.json',
    '.npmrc',
    '.gitignore',
    'tsconfig.json',
    'src',
    'scripts',
    'config',
  ];
  for (const name of names) cpSync(join(projectRoot, name), join(copy, name), { recursive: true });
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '--no-verify', '--message', 'copy');
  return copy;
}

async function tarballOf(source) {
  const destination = scratchFolder();
  symlinkSync(join(projectRoot, 'node_modules'), join(source, 'node_modules'));
  await npm(['pack', '--pack-destination', destination], source);
  rmSync(join(source, 'node_modules'));
  return join(destination, `${manifest.name}-${manifest.version}.tgz`);
}

const gitUrlOf = (source) => `git+${pathToFileURL(source)}`;

suite('installation', [...CONTROL_PLANE, 'npm', 'git'], () => {
  let plane;
  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false });
  });
  afterAll(() => plane?.stop());

  describe.each([
    ['a tarball, globally', tarballOf, ['--global'], 'bin'],
    ['a git URL, globally', gitUrlOf, ['--global'], 'bin'],
    ['a git URL, into a project', gitUrlOf, [], 'node_modules/.bin'],
  ])('from %s', (_, locate, flags, bin) => {
    let prefix;
    let options;

    beforeAll(async () => {
      prefix = scratchFolder();
      const source = await copyOfProject();
      await npm(['install', ...flags, '--prefix', prefix, await locate(source)], prefix);
      removeScratch(source);
      expect(existsSync(join(prefix, bin, 'taintwarden'))).toBe(true);
      options = { cwd: prefix, env: { PATH: join(prefix, bin) + delimiter + process.env.PATH } };
    }, INSTALL_TIMEOUT);
    afterAll(() => removeScratch(prefix));

    test.each(['taintwarden', 'kubectl taintwarden'])(
      '%s answers, writes the page, and runs the controller',
      async (name) => {
        const [command, ...first] = name === 'taintwarden' ? [name] : [program('kubectl'), 'taintwarden'];
        const ask = (...args) => output(command, [...first, ...args], options);
        expect(await ask('--version')).toBe(`${manifest.version}\n`);
        expect(await ask('--help')).toContain('Examples:');
        const report = JSON.parse(await ask('explain', '-f', scenarioPath('gate-never-lifted'), '-o', 'json'));
        expect(report.pods[0].cause).toBe('SchedulingGated');

        expect(await ask('status', '-f', scenarioPath('orphaned-taint'), '-o', 'html')).toMatch(
          /^<!doctype html>.*compute-big.*DecompressionStream/s,
        );

        const address = `127.0.0.1:${await freePort()}`;
        const controller = start(
          command,
          [...first, 'run', '--kubeconfig', plane.kubeconfig, '--listen', address],
          options,
        );
        await eventually(async () => !controller.isRunning() || (await fetch(`http://${address}/readyz`)).ok);
        expect(controller.isRunning(), controller.stdout + controller.stderr).toBe(true);
        expect(await controller.stop('SIGTERM')).toMatchObject({ status: 0 });
      },
    );
  });
});
