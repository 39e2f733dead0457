import { codeBlock, codeSpan, inlineMarkdown } from '../../../text/markdown.ts';
import type { StatusReport } from '../../status/status.ts';
import { factsOf, type Item } from './outline.ts';
import { gistOf } from './screen.ts';
import { screenOf } from './text.ts';

/** It holds what a terminal of this width would show. */
const WIDTH = 100;

function* itemMarkdown({ severity, title, why, action, commands = [], alternative, more }: Item): Iterable<string> {
  yield severity === 'plain' ? `- ${inlineMarkdown(title)}\n` : `- **${inlineMarkdown(title)}**\n`;
  if (why) yield `  - ${inlineMarkdown(why)}\n`;
  if (action) yield `  - **${action.label}:** ${inlineMarkdown(action.text)}\n`;
  if (commands.length > 0) yield codeBlock(commands, 2);
  if (alternative) yield `  - **Or:** ${inlineMarkdown(alternative)}\n`;
  if (more) yield `  - More: ${codeSpan(more)}\n`;
}

export function* statusMarkdown(report: StatusReport): Iterable<string> {
  yield `**${inlineMarkdown(report.headline)}**\n`;
  for (const { title, items, rest } of screenOf(report, WIDTH)) {
    yield `\n### ${title}\n\n`;
    for (const item of items) yield* itemMarkdown(item);
    if (rest) yield `- And ${inlineMarkdown(rest)}\n`;
  }
  yield '\n### State\n\n';
  for (const { label, text } of factsOf(report)) yield `- **${label}:** ${inlineMarkdown(gistOf(text))}\n`;
}
