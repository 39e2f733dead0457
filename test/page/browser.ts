// Writes the page with the bundle, and opens it in a real Chromium.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { list } from '../support/dumps.ts';
import { scratchFolder } from '../support/processes.ts';
import { taintwarden } from '../support/product.ts';
import { program } from '../support/programs.ts';

export function launchBrowser() {
  // No name resolves, so that the browser itself calls nobody either.
  return chromium.launch({ executablePath: program('chromium'), args: ['--host-resolver-rules=MAP * ~NOTFOUND'] });
}

/** Returns the path of the page. */
export async function writePage(objects) {
  const folder = scratchFolder();
  const [dump, path] = [join(folder, 'dump.json'), join(folder, 'status.html')];
  writeFileSync(dump, JSON.stringify(list(objects)));
  const { status, stdout, stderr } = await taintwarden(['status', '-f', dump, '-o', 'html'], { keep: 20_000_000 });
  if (status !== 0) throw new Error(stderr);
  writeFileSync(path, stdout);
  return path;
}

/** `page.mishaps` collects errors, dialogs and every request but that for the page itself. */
export async function open(browser, path, options = {}) {
  const page = Object.assign(await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options }), {
    mishaps: [],
  });
  const url = pathToFileURL(path).href;
  page.on('request', (request) => request.url() === url || page.mishaps.push(request.url()));
  page.on('console', (message) => page.mishaps.push(message.text()));
  page.on('pageerror', (error) => page.mishaps.push(error.message));
  page.on('dialog', (dialog) => page.mishaps.push(dialog.message()));
  await page.goto(url);
  if (options.javaScriptEnabled !== false) await page.waitForSelector('h1');
  return page;
}
