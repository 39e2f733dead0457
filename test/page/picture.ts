// Takes the README's picture of the page, and prints how fast the page responds at full size.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../support/programs.ts';
import { stuckJob, troubledCluster } from '../support/troubled-cluster.ts';
import { launchBrowser, open, writePage } from './browser.ts';

/** From the start of `action` until the next frame has been drawn after the page shows `text`. */
async function timed(page, text, action) {
  const start = performance.now();
  await action();
  await page.waitForFunction((wanted) => document.body.textContent.includes(wanted), text);
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  return `${Math.round(performance.now() - start)} ms`;
}

const browser = await launchBrowser();
const small = await open(browser, await writePage(troubledCluster()));
await small.screenshot({ path: join(projectRoot, 'docs/status.png') });

const jobs = Array.from({ length: 5000 }, (_, index) =>
  stuckJob(`job-${index}`, 1, { pool: 'web', requests: { cpu: `${1001 + index}m` } }),
);
const path = await writePage([...troubledCluster(50), ...jobs.flat()]);
const page = await open(browser, path);
console.log('5,000 nodes, and 5,000 Pending pods of which no two are alike:', {
  size: `${Math.round(statSync(path).size / 1000)} KB`,
  load: await timed(page, 'Nodes, and how full', () => page.reload()),
  workload: await timed(page, 'What keeps', () => page.evaluate(() => document.querySelector('summary').click())),
  key: await timed(page, 'web-0001', () => page.locator('[role=listbox]').press('Home')),
  search: await timed(page, 'Findings:', () => page.locator('input').fill('batch-00')),
});
await browser.close();
