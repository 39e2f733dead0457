import { statSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { autoscalerEvent, autoscalerStatus, HOUR } from '../support/objects.ts';
import { suite } from '../support/suite.ts';
import { NOW, poolOf, stuckJob, taintedAgo, troubledCluster } from '../support/troubled-cluster.ts';
import { launchBrowser, open, writePage } from './browser.ts';

suite('the page', ['chromium'], () => {
  let browser;
  let troubled;
  let page;
  beforeAll(async () => {
    [browser, troubled] = await Promise.all([launchBrowser(), writePage(troubledCluster())]);
  });
  afterEach(async () => {
    expect(page.mishaps).toEqual([]);
    await page.close();
  });
  afterAll(() => browser?.close());

  const cell = (name) => page.getByRole('option', { name: new RegExp(`${name}:`) });
  const chosen = () => page.getByRole('region', { name: 'The chosen node' });
  const chosenName = () => chosen().locator('h2').textContent();

  test('has the findings, and a map by group with how full each node is and its verdict', async () => {
    page = await open(browser, troubled);
    expect(await page.locator('h1').textContent()).toContain('37 pods are stuck, for 4 reasons');
    expect(await page.locator('article').nth(1).textContent()).toContain('Fix for all: Raise the maximum of web to 46');
    expect(await page.getByRole('group', { name: 'batch', exact: true }).getByRole('option').count()).toBe(56);
    const looks = (name) => cell(name).evaluate((view) => [view.title, getComputedStyle(view, '::before').content]);
    expect(await looks('batch-04')).toEqual(['batch-04: orphaned taint, 13% full', '"!"']);
    expect(await looks('batch-31')).toEqual(['batch-31: live taint, 13% full', '"↓"']);
    expect(await looks('web-01')).toEqual(['web-01: well, 88% full', '""']);
  });

  test('gives each taint a timeline of its evidence, and of what happens next', async () => {
    page = await open(browser, troubled);
    await cell('batch-31').click();
    expect(await chosen().locator('.timeline > li').allTextContents()).toEqual([
      expect.stringMatching(/^4m ago.*The taint was set/),
      expect.stringMatching(/^4m ago.*sent ScaleDown: "marked the node/),
      expect.stringMatching(/^now.*It is live/),
      expect.stringMatching(/^in 26m.*judged again/),
    ]);
  });

  test('shows what blocks a chosen workload on each node, by letter as well as colour', async () => {
    page = await open(browser, troubled);
    await page.getByText('Job shop/backup').click();
    await page.getByText('What keeps shop/backup off').waitFor();
    await page.getByText('Job research/solver').click();
    await page.getByText('What keeps research/solver off').waitFor();
    const marks = await Promise.all(
      ['batch-04', 'batch-42', 'batch-01', 'web-01'].map((name) =>
        cell(name).evaluate(({ dataset, title }) => `${dataset.sign} ${title}`),
      ),
    );
    expect(marks).toEqual([
      expect.stringMatching(/^A .*tainted ToBeDeleted/),
      expect.stringMatching(/^B .*cordoned/),
      expect.stringMatching(/^C .*: not enough free cpu/),
      expect.stringMatching(/^D .*not matching eks/),
    ]);
    await page.getByRole('button', { name: 'Show how full' }).click();
    await page.getByText('Nodes, and how full').waitFor();
  });

  test('works by keyboard alone', async () => {
    page = await open(browser, troubled);
    const after = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      return chosenName();
    };
    expect(await after('m', 'Home', 'ArrowRight')).toBe('gpu-02');
    expect(await after('ArrowDown')).toBe('web-02');
    expect(await after('PageDown')).toBe('batch-01');
    expect(await after('End', 'ArrowLeft')).toBe('batch-55');
    await page.keyboard.press('/');
    await page.keyboard.type('web-17');
    expect(await after('Enter')).toBe('web-17');
    expect(await page.getByRole('option').count()).toBe(1);
    await page.keyboard.press('Escape');
    await page.keyboard.type('mailer');
    expect(await page.locator('summary').allTextContents()).toEqual([expect.stringContaining('shop/mailer')]);
    await after('Tab', 'Tab', 'Tab', 'Enter');
    await page.getByText('What keeps shop/mailer off').waitFor();
  });

  test('follows the system into the dark, and can be switched', async () => {
    page = await open(browser, troubled, { colorScheme: 'dark' });
    const brightness = async () =>
      Number((await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor)).match(/\d+/));
    expect(await brightness()).toBeLessThan(50);
    await page.getByRole('button', { name: 'Light or dark' }).click();
    expect(await brightness()).toBeGreaterThan(200);
  });

  test('shows the one screen where scripts do not run', async () => {
    page = await open(browser, troubled, { javaScriptEnabled: false });
    expect(await page.locator('body').innerText()).toContain('Raise the maximum of web to 46');
  });

  test.each([true, false])('keeps text from the cluster as text, with scripts on: %s', async (javaScriptEnabled) => {
    const hostile = '</pre></script></title><img/src=x/onerror=alert(1)>\u202e';
    const nodes = poolOf(
      hostile,
      1,
      () => 1,
      () => taintedAgo(5 * HOUR),
    );
    const objects = [
      ...nodes,
      autoscalerEvent(nodes[0], { message: hostile, time: NOW - 5 * HOUR }),
      autoscalerStatus('NoCandidates', NOW, {
        groups: [{ name: hostile, registered: 1, target: 1, max: 2, error: hostile }],
      }),
      ...stuckJob(hostile, 1, { nodeSelector: { a: hostile } }),
    ];
    page = await open(browser, await writePage(objects), { javaScriptEnabled });
    if (javaScriptEnabled) await page.locator('summary').click();
    const text = await page.locator('body').innerText();
    expect(text).toContain('<img/src=x/onerror=alert(1)>\\u202e');
    expect(text).not.toContain('\u202e');
    expect(await page.locator('img').count()).toBe(0);
  });

  test('is under 5 MB with 5,000 nodes that are all tainted, and 5,000 Pending pods', async () => {
    const nodes = poolOf(
      'web',
      5000,
      (index) => 1 + (index % 7),
      (index) => taintedAgo(3 * HOUR + index * 1000),
    );
    const jobs = Array.from({ length: 50 }, (_, index) =>
      stuckJob(`job-${index}`, 100, { requests: { cpu: `${1000 + 100 * index}m` } }),
    );
    const path = await writePage([...nodes, ...jobs.flat(), autoscalerStatus('NoCandidates', NOW)]);
    expect(statSync(path).size).toBeLessThan(5_000_000);
    page = await open(browser, path);
    expect(await page.locator('[role=option]').count()).toBe(5000);
  });
});
