// To prepare `npm install --global GIT_URL`, npm runs `npm install` in a temporary clone, and lets --global leak
// into it. So the clone gets no build tools, and the installed package becomes a link to the clone, which npm
// then deletes. This undoes both, and does nothing in any other install.
import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env, execPath, platform } = process;
const clone = realpathSync('.');

if (env.npm_config_global === 'true' && env._PACOTE_NO_PREPARE_) {
  const modules = join(env.npm_config_global_prefix, platform === 'win32' ? '' : 'lib', 'node_modules');
  const installed = join(modules, env.npm_package_name);
  if (lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(installed) === clone) {
    unlinkSync(installed);
    mkdirSync(installed, { recursive: true });
  }
  const flags = ['--global=false', '--location=project', `--prefix=${clone}`, '--include=dev', '--ignore-scripts'];
  execFileSync(execPath, [env.npm_execpath, 'ci', '--no-audit', ...flags], { stdio: 'inherit' });
}
