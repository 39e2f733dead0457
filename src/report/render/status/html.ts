// One file that loads nothing. Text from the cluster travels in it only as packed data, which its script shows as text.

import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { ClusterModel } from '../../../scheduler/model.ts';
import { Layout } from '../../../text/layout.ts';
import { printable } from '../../../text/printable.ts';
import type { ReportContext } from '../../basis.ts';
import type { StatusReport } from '../../status/status.ts';
import { pageDataOf } from './page-data.ts';
import { statusText } from './text.ts';

export interface PageAssets {
  readonly script: string;
  readonly style: string;
}

const escaped = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
// A mark that reorders text would do so on a page as in a terminal.
const withPrintableText = (_: string, value: unknown): unknown =>
  typeof value === 'string' ? printable(value) : value;
const digestOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export function statusHtml(
  report: StatusReport,
  context: ReportContext,
  model: ClusterModel,
  { script, style }: PageAssets,
): string[] {
  const data = gzipSync(JSON.stringify(pageDataOf(report, context, model), withPrintableText)).toString('base64');
  const allowed = `default-src 'none'; script-src ${digestOf(script)}; style-src ${digestOf(style)}; base-uri 'none'; form-action 'none'`;
  // The script replaces it. It is what a preview that runs no scripts shows.
  const screen = [...statusText(report, new Layout(100, false))].join('');
  return [
    `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${allowed}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>taintwarden: ${escaped(report.headline)}</title>
<style>${style}</style>
<body>
<pre id="screen">${escaped(screen)}</pre>
<script id="data" type="application/octet-stream">${data}</script>
<script>${script}</script>
</html>
`,
  ];
}
