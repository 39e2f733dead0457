import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeScratch, scratchFolder, start } from '../support/processes.ts';
import { CONTROL_PLANE, projectRoot } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';

suite('the demo', CONTROL_PLANE, () => {
  async function demo(meanwhile = async () => {}) {
    const folder = scratchFolder();
    const env = {
      TMPDIR: folder,
      TSX_DISABLE_CACHE: '1',
      NO_COLOR: '1',
      TAINTWARDEN_DEMO_PAGE: join(folder, 'page.html'),
    };
    const handle = start(process.execPath, ['--import', 'tsx', join(projectRoot, 'test/demo/main.ts')], {
      cwd: projectRoot,
      env,
    });
    await meanwhile(handle);
    const { status } = await handle.exited;
    const left = readdirSync(folder).filter((name) => name.startsWith('taintwarden-'));
    const page = existsSync(env.TAINTWARDEN_DEMO_PAGE) && readFileSync(env.TAINTWARDEN_DEMO_PAGE, 'utf8');
    removeScratch(folder);
    return { status, stdout: handle.stdout, stderr: handle.stderr, left, page };
  }

  test('cures the incident, explains the others, and leaves only the page behind', async () => {
    const result = await demo();
    expect(result).toMatchObject({ status: 0, stderr: '', left: [] });
    expect(result.stdout).toMatch(/solver-250 +compute-big/);
    expect(result.stdout).toMatch(/compute-draining +ToBeDeletedByClusterAutoscaler/);
    expect(result.stdout.match(/^\$ taintwarden explain/gm)).toHaveLength(5);
    expect(result.stdout).toMatch(/Open file:.*page.html\n$/);
    expect(result.stdout).toMatch(/^\$ taintwarden status\nNothing is stuck\./m);
    expect(result.page).toContain('compute-big: ToBeDeletedByClusterAutoscaler is orphaned');
  });

  test('cleans up on Ctrl-C', async () => {
    const result = await demo(async (handle) => {
      await eventually(() => handle.stdout.includes('Two jobs stay Pending'));
      await handle.stop('SIGINT');
    });
    expect(result).toMatchObject({ status: 130, left: [] });
  });
});
