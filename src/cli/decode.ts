import { text as readText } from 'node:stream/consumers';
import type { Command } from 'commander';
import { decodeMessages } from '../messages/index.ts';
import { documentIn } from '../report/render/document.ts';
import { messagesText } from '../report/render/messages-text.ts';
import { InputError } from '../text/input-error.ts';
import { type OutputFlags, withOutputFlag } from './options.ts';
import { layoutFor, writeAll } from './output.ts';
import type { Terminal } from './terminal.ts';

const EXAMPLES = `
Examples:
  taintwarden decode '0/5 nodes are available: 2 Insufficient cpu, 3 node(s) were unschedulable.'
  kubectl describe pod web-0 | taintwarden decode -`;

async function readMessage(words: readonly string[], terminal: Terminal): Promise<string> {
  const fromStdin = words.length === 1 && words[0] === '-';
  const text = fromStdin ? await readText(terminal.stdin) : words.join(' ');
  if (text.trim() !== '') return text;
  throw new InputError(
    fromStdin
      ? 'standard input is empty, so there is no message to decode'
      : 'there is no message to decode: give one in quotes, or - to read it from standard input',
  );
}

export function addDecode(program: Command, terminal: Terminal): void {
  withOutputFlag(program.command('decode'))
    .description('put a message from the scheduler or an autoscaler into plain words; needs no cluster')
    .argument('[message...]', 'the message, or - to read it from standard input')
    .usage('[options] <message | ->')
    .addHelpText('after', EXAMPLES)
    .action(async (words: string[], { output }: OutputFlags) => {
      const [first, ...others] = decodeMessages(await readMessage(words, terminal));
      const chunks =
        output === 'text'
          ? messagesText([first, ...others], layoutFor(terminal))
          : documentIn(output, { ...first, others });
      await writeAll(terminal.stdout, chunks);
    });
}
