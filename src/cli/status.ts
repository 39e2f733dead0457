import type { Command } from 'commander';
import { isWhole } from '../cluster/view.ts';
import { readControllerLease } from '../live/controller-lease.ts';
import type { Explained } from '../report/pod.ts';
import type { DataFormat } from '../report/render/document.ts';
import { type PageAssets, statusHtml } from '../report/render/status/html.ts';
import { statusJson } from '../report/render/status/json.ts';
import { statusMarkdown } from '../report/render/status/markdown.ts';
import { statusText } from '../report/render/status/text.ts';
import { controllerPodsIn } from '../report/status/operators.ts';
import { type RootCause, rootCausesOf } from '../report/status/root-causes.ts';
import { statusReport } from '../report/status/status.ts';
import { awaitsNode } from '../resources/pod.ts';
import { modelOf } from '../scheduler/model-cache.ts';
import { InputError } from '../text/input-error.ts';
import { MINUTE } from '../text/time.ts';
import { counted } from '../text/words.ts';
import { explainAll } from './explain-pods.ts';
import { subjectOf } from './explain-subject.ts';
import { type ReportFlags, withReportFlags } from './options.ts';
import { layoutFor, writeAll } from './output.ts';
import { withProgress } from './progress.ts';
import { type Source, withSource } from './source.ts';
import type { Terminal } from './terminal.ts';

/** The bundler builds it from page/. */
declare const BUILD_PAGE: PageAssets;

interface StatusFlags extends ReportFlags {
  readonly output: 'text' | 'markdown' | 'html' | DataFormat;
}

/** An image pull or a volume's attachment may well take this long. */
const START_PATIENCE = 5 * MINUTE;

const EXAMPLES = `
Examples:
  taintwarden status
  taintwarden status -o markdown                          the same for a chat or a ticket
  taintwarden status -o html > status.html                a page with a map of the nodes
  taintwarden status -f must-gather/ -o html > status.html`;

function* counting(explained: Iterable<Explained>, onProgress: (done: number) => void): Iterable<Explained> {
  let done = 0;
  for (const one of explained) {
    yield one;
    done += one.pods.length;
    onProgress(done);
  }
}

async function findStuck(
  source: Source,
  withBlockers: boolean,
  terminal: Terminal,
): Promise<{ rootCauses: RootCause[]; isWhole: boolean }> {
  const gap = source.view.gap('Pod');
  if (gap && gap.type !== 'partial') return { rootCauses: [], isWhole: false };
  const everything = { name: undefined, selector: undefined, namespace: undefined };
  const subject = await subjectOf(source, { ...everything, boundBefore: source.now - START_PATIENCE });
  const waiting = subject.pods.filter(awaitsNode);
  const explained = await explainAll(source, waiting);
  const rootCauses = await withProgress(terminal, async (show) => {
    const tell = (done: number): void => show(() => `Explaining: ${done} of ${counted(waiting.length, 'pod')}`);
    return rootCausesOf(counting(explained, tell), subject, source, withBlockers);
  });
  return { rootCauses, isWhole: !gap && isWhole(subject.workloads, 'Deployment', '') };
}

async function status({ output, exitCode }: StatusFlags, source: Source, terminal: Terminal): Promise<void> {
  const model = modelOf(source.view);
  const lease = source.client && (await readControllerLease(source.client, controllerPodsIn(model)));
  const report = statusReport(source, model, { lease, ...(await findStuck(source, output === 'html', terminal)) });
  if (exitCode && report.isStuck) terminal.setExitStatus(1);
  const formats = {
    text: () => statusText(report, layoutFor(terminal)),
    markdown: () => statusMarkdown(report),
    html: () => statusHtml(report, source, model, BUILD_PAGE),
    json: () => statusJson(report, 'json'),
    yaml: () => statusJson(report, 'yaml'),
  };
  await writeAll(terminal.stdout, formats[output]());
}

export function addStatus(program: Command, terminal: Terminal): void {
  withReportFlags(program.command('status'), ['markdown', 'html'])
    .description('show the whole cluster on one screen, the worst first, or as a page with a map of its nodes')
    .addHelpText('after', EXAMPLES)
    .action((flags: StatusFlags) => {
      if (flags.output === 'html' && terminal.stdout.isTTY)
        throw new InputError('the page is for a browser: add > status.html, and open that file');
      return withSource(flags, terminal, (source) => status(flags, source, terminal));
    });
}
