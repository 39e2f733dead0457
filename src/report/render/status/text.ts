import { Layout, type Style } from '../../../text/layout.ts';
import type { StatusReport } from '../../status/status.ts';
import { factsOf, type Item, type Severity, sectionsOf } from './outline.ts';
import { briefItem, type Excerpt, excerptsOf, gistOf, SCREEN_LINES } from './screen.ts';

const STYLES: Readonly<Record<Severity, Style | undefined>> = { fault: 'red', doubt: 'yellow', plain: undefined };
const LABEL_WIDTH = 12;

const SEE_ALL = 'For all of it: taintwarden status -o html > status.html';

function* itemText(
  { severity, title, why, action, commands = [], alternative, more }: Item,
  layout: Layout,
): Iterable<string> {
  yield layout.text(title, { indent: 2, style: STYLES[severity] });
  if (why) yield layout.text(why, { indent: 4 });
  if (action) yield layout.text(`${action.label}: ${action.text}`, { indent: 4, style: 'green' });
  for (const command of commands) yield layout.command(command, 6);
  if (alternative) yield layout.text(`Or: ${alternative}`, { indent: 4, style: 'green' });
  if (more) yield layout.text(more, { indent: 4, label: 'More: ', style: 'dim' });
}

function* screenText(report: StatusReport, excerpts: readonly Excerpt[], layout: Layout): Iterable<string> {
  yield layout.text(report.headline, { style: 'bold' });
  for (const { title, items, rest } of excerpts) {
    yield `\n${layout.text(title, { style: 'bold' })}`;
    for (const item of items) yield* itemText(item, layout);
    if (rest) yield layout.text(rest, { indent: 2, label: '+ ', style: 'dim' });
  }
  yield '\n';
  for (const { severity, label, text } of factsOf(report))
    yield layout.text(gistOf(text), { label: label.padEnd(LABEL_WIDTH), style: STYLES[severity] });
  if (excerpts.some(({ rest }) => rest)) yield layout.text(SEE_ALL, { style: 'dim' });
}

/** A command is not wrapped, but the terminal still gives it as many lines as it needs. */
export function screenOf(report: StatusReport, width: number): Excerpt[] {
  const plain = new Layout(width, false);
  const heightOf = (excerpts: readonly Excerpt[]): number =>
    [...screenText(report, excerpts, plain)]
      .join('')
      .trimEnd()
      .split('\n')
      .reduce((sum, { length }) => sum + Math.max(Math.ceil(length / width), 1), 0);
  return excerptsOf(
    sectionsOf(report),
    (item) => briefItem(item, 2 * width),
    (excerpts) => heightOf(excerpts) <= SCREEN_LINES,
  );
}

export function statusText(report: StatusReport, layout: Layout): Iterable<string> {
  return screenText(report, screenOf(report, layout.width), layout);
}
