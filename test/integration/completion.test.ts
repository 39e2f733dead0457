import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { startControlPlane } from '../support/control-plane.ts';
import { folderOf } from '../support/dumps.ts';
import { node, pod, runningPod } from '../support/objects.ts';
import { output, run, start } from '../support/processes.ts';
import { bundle, taintwarden } from '../support/product.ts';
import { CONTROL_PLANE, program } from '../support/programs.ts';
import { stage } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';

const deployment = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'shop' },
  spec: {
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: pod('web').spec },
  },
};

const SHELLS = {
  bash: ['--norc -i', 'source <(taintwarden completion bash)'],
  zsh: ['-f -i', 'bindkey -e; autoload compinit; compinit -u -D; source <(taintwarden completion zsh)'],
  fish: ['--no-config -i', 'taintwarden completion fish | source'],
};

/** What is typed before Tab, and the line that results. */
const LINES = [
  ['ta', 'taints'],
  ['explain --all-na', 'explain --all-namespaces'],
  ['taints -o ya', 'taints -o yaml'],
  ['taints --output=js', 'taints --output=json'],
  ['taints -f clu', 'taints -f cluster.json'],
  ['taints --policy=clu', 'taints --policy=cluster.json'],
  ['taints clu', 'taints clu'],
  ['taints --context arn:eu:p', 'taints --context arn:eu:prod'],
  ['taints --context odd', 'taints --context odd'],
  ['explain -n shop deploy/w', 'explain -n shop deploy/web'],
];

suite('completion', CONTROL_PLANE, () => {
  let plane;
  let config;
  let options;

  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false });
    await stage(plane.api, [
      { kind: 'Namespace', metadata: { name: 'shop' } },
      node('worker-1'),
      pod('waiting'),
      runningPod('running', 'worker-1'),
      deployment,
    ]);
    config = parse(readFileSync(plane.kubeconfig, 'utf8'));
    const contexts = ['arn:eu:prod', 'odd$(touch ran)'].map((name) => ({ ...config.contexts[0], name }));
    const home = folderOf({
      'cluster.json': '',
      config: JSON.stringify({ ...config, contexts: [...config.contexts, ...contexts] }),
    });
    chmodSync(bundle(), 0o755);
    for (const name of ['taintwarden', 'kubectl-taintwarden', 'kubectl_complete-taintwarden'])
      symlinkSync(bundle(), join(home, name));
    const path = home + delimiter + process.env.PATH;
    options = { cwd: home, env: { PATH: path, HOME: home, KUBECONFIG: join(home, 'config'), TERM: 'dumb' } };
  });
  afterAll(() => plane?.stop());

  const complete = (...words) => taintwarden(['__complete', '--', ...words], options);
  const wordsIn = (answer) => answer.match(/^[^:\n][^\t\n]*/gm) ?? [];

  test.each([
    ['taints ', ['worker-1']],
    ['taints worker-1 ', []],
    ['taints --as nobody ', []],
    ['taints -f dump.json ', []],
    ['snapshot --kubeconfig ~/config -n sh', ['shop']],
    ['explain ', ['waiting']],
    ['explain pod/', ['pod/running', 'pod/waiting']],
    ['explain -nshop ', ['deployment/web']],
    ['explain -A deployments.apps ', ['web']],
    ['completion ', ['bash', 'zsh', 'fish']],
    ['help de', ['decode']],
    ['--v', ['--version']],
    ['_', []],
  ])('after %j come %j', async (line, words) => {
    const { stdout, stderr, status } = await complete(...line.split(' '));
    expect([wordsIn(stdout), stderr, status]).toEqual([words, '', 0]);
  });

  test('kubectl asks it for its plugin', async () => {
    const answer = await output(program('kubectl'), ['__complete', 'taintwarden', 'taints', 'wo'], options);
    expect(answer).toBe('worker-1\n:4\n');
  });

  suite('with a plugin that wants to prompt', ['script'], () => {
    test('nothing reaches the terminal', async () => {
      const args = ['-c', 'touch asked; echo Code: >&2; echo Code: >/dev/tty; exec sleep 1000'];
      const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'sh', args };
      const users = [{ name: config.users[0].name, user: { exec } }];
      const path = plane.file('prompting', JSON.stringify({ ...config, users }));
      const command = `taintwarden __complete -- taints --kubeconfig ${path} ''`;
      expect((await run('script', ['-qec', command, '/dev/null'], options)).stdout.trim()).toBe(':4');
      expect(existsSync(join(options.cwd, 'asked'))).toBe(true);
    });
  });

  test('every command that reads a cluster acts as whom it is told, and waits as long as it is told', async () => {
    const seen = [];
    const silent = createServer(({ headers }) =>
      seen.push([headers['impersonate-user'], headers['impersonate-group']]),
    );
    await new Promise((resolve) => silent.listen(0, '127.0.0.1', resolve));
    const clusters = [{ ...config.clusters[0], cluster: { server: `http://127.0.0.1:${silent.address().port}` } }];
    const path = plane.file('silent', JSON.stringify({ ...config, clusters }));
    const manifest = plane.file('web.json', JSON.stringify(deployment));
    const flags = ['--kubeconfig', path, '--as=ann', '--as-group=ops', '--request-timeout=300ms'];
    const readers = [];
    try {
      expect(await complete('taints', '--kubeconfig', path, '')).toMatchObject({ stdout: ':4\n', stderr: '' });
      for (const command of wordsIn((await complete('')).stdout)) {
        if (!(await complete(command, '--kubec')).stdout.includes('--kubeconfig')) continue;
        readers.push(command);
        seen.length = 0;
        const more = { run: ['--listen', '127.0.0.1:0'], 'what-if': [manifest] }[command] ?? [];
        const running = start(process.execPath, [bundle(), command, ...flags, ...more]);
        await eventually(() => !running.isRunning() || running.stdout.includes('no answer'));
        await running.stop();
        expect(running.stdout + running.stderr, command).toContain('no answer within 0.3s');
        expect(new Set(seen.map(String)), command).toEqual(new Set(['ann,ops']));
      }
    } finally {
      silent.close().closeAllConnections();
    }
    expect(readers).toEqual(expect.arrayContaining(['taints', 'explain', 'snapshot', 'run', 'cleanup']));
  });

  for (const [shell, [flags, setUp]] of Object.entries(SHELLS))
    suite(`in ${shell}`, [shell, 'script'], () => {
      test('Tab completes the line', async () => {
        const terminal = start('script', ['-qec', `${program(shell)} ${flags}`, '/dev/null'], options);
        const typed = join(options.cwd, `typed-in-${shell}`);
        const lines = () => (existsSync(typed) ? readFileSync(typed, 'utf8').trim().split('\n') : []);
        const enter = async (keys) => {
          const before = lines().length;
          terminal.child.stdin.write(`${keys}\r`);
          await eventually(() => lines().length > before);
        };
        try {
          await enter(`${setUp}; echo ready >${typed}`);
          // Ctrl-A goes to the start of the line.
          for (const [line] of LINES) await enter(`taintwarden ${line}\t\u0001echo >>${typed} `);
        } finally {
          await terminal.stop();
        }
        expect(lines().slice(1)).toEqual(LINES.map(([, line]) => `taintwarden ${line}`));
        expect(existsSync(join(options.cwd, 'ran'))).toBe(false);
      });
    });
});
