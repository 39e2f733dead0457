// Builds the Dockerfile with no registry, in a container store of its own, on bases made from local programs.
import { cpSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { imageNodeToolset } from '../support/image-node.ts';
import { output, removeScratch, run, scratchFolder, start } from '../support/processes.ts';
import { program, projectRoot } from '../support/programs.ts';
import { eventually } from '../support/wait.ts';

export const IMAGE = 'localhost/taintwarden:test';

/** Copies a program and the libraries that it loads. Those of Node's toolset go to /nodejs, as in distroless. */
async function copyProgram(root, path) {
  const libraries = (await output('ldd', [path])).match(/\/\S+(?= \(0x)/g);
  for (const file of [path, ...libraries]) {
    cpSync(realpathSync(file), join(root, file.replace(imageNodeToolset.folder, '/nodejs')));
  }
}

/** "npm ci" leaves in the cache all that it would need offline, but "npm install" does not. */
async function fillNpmCache() {
  const cwd = scratchFolder();
  for (const name of ['package.json', 'package-lock.json', '.npmrc']) cpSync(join(projectRoot, name), join(cwd, name));
  await output('npm', ['ci', '--prefer-offline', '--ignore-scripts', '--no-audit', '--include=dev'], { cwd });
  removeScratch(cwd);
}

export async function startContainerEngine() {
  const folder = scratchFolder();
  const file = (name, ...lines) => {
    writeFileSync(join(folder, name), lines.join('\n'));
    return join(folder, name);
  };
  const env = {
    CONTAINERS_STORAGE_CONF: file(
      'storage.conf',
      '[storage]',
      'driver = "vfs"',
      `graphroot = "${folder}/images"`,
      `runroot = "${folder}/run"`,
    ),
    CONTAINERS_CONF: file(
      'containers.conf',
      '[containers]',
      'default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]',
      'log_driver = "k8s-file"',
      '[engine]',
      'runtime = "runc"',
      'cgroup_manager = "cgroupfs"',
      'events_logger = "file"',
      `tmp_dir = "${folder}/engine"`,
    ),
  };
  const podman = (...args) => output(program('podman'), args, { env });

  async function importBase(root, name, ...variables) {
    await output('tar', ['-cf', `${root}.tar`, '-C', root, '.']);
    await podman('import', ...variables.map((variable) => `--change=ENV ${variable}`), `${root}.tar`, name);
  }

  async function build() {
    const root = join(folder, 'base');
    mkdirSync(join(root, 'tmp'), { recursive: true });
    await copyProgram(root, program('node'));
    await importBase(root, 'localhost/runtime-base', 'PATH=/usr/bin:/bin');
    for (const path of ['/bin/sh', '/usr/bin/env']) await copyProgram(root, path);
    for (const path of ['bin/npm', 'lib/node_modules/npm']) {
      cpSync(join(imageNodeToolset.folder, path), join(root, 'nodejs', path), {
        recursive: true,
        verbatimSymlinks: true,
      });
    }
    // Its "npm ci" runs offline, from the cache that the project's own has filled.
    await importBase(root, 'localhost/build-base', 'PATH=/nodejs/bin:/usr/bin:/bin', 'npm_config_offline=true');

    const npmSetting = async (name) => (await output('npm', ['config', 'get', name], { cwd: projectRoot })).trim();
    const npmrc = file('npmrc', 'cache=/npm-cache', `registry=${await npmSetting('registry')}`);
    const options = [
      ['--isolation=chroot', '--pull-never', `--tag=${IMAGE}`],
      ['--build-arg=BUILD_IMAGE=localhost/build-base', '--build-arg=RUNTIME_IMAGE=localhost/runtime-base'],
      [`--secret=id=npmrc,src=${npmrc}`, `--volume=${await npmSetting('cache')}/_cacache:/npm-cache/_cacache`],
    ];
    const bud = () => output(program('buildah'), ['bud', ...options.flat(), projectRoot], { env });
    await bud().catch(async (error) => {
      if (!error.message.includes('ENOTCACHED')) throw error;
      await fillNpmCache();
      await bud();
    });
  }

  const socket = join(folder, 'podman.sock');
  const service = start(program('podman'), ['system', 'service', '--time=0', `unix://${socket}`], { env });
  await eventually(() => existsSync(socket) || !service.isRunning());
  if (!service.isRunning()) throw new Error(`podman stopped:\n${service.stderr}`);
  Object.assign(process.env, { DOCKER_HOST: `unix://${socket}`, TESTCONTAINERS_RYUK_DISABLED: 'true' });

  return {
    build,
    podman,
    async stop() {
      await run(program('podman'), ['rm', '--all', '--force', '--time=0'], { env });
      await service.stop('SIGTERM');
      await run(program('podman'), ['rmi', '--all', '--force'], { env });
      removeScratch(folder);
    },
  };
}
