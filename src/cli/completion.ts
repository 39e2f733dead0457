import { Argument, type Command } from 'commander';
import { completionsOf } from './completion-candidates.ts';
import { SCRIPTS } from './completion-scripts.ts';
import type { Terminal } from './terminal.ts';

export const COMPLETE = '__complete';
/** kubectl runs a program of this name to complete the arguments of its plugin. */
export const KUBECTL_COMPLETER = 'kubectl_complete-taintwarden';

const EXAMPLES = `
Examples:
  source <(taintwarden completion bash)    in ~/.bashrc
  source <(taintwarden completion zsh)     in ~/.zshrc, after compinit
  taintwarden completion fish | source     in ~/.config/fish/config.fish`;

export function addCompletion(program: Command, terminal: Terminal): void {
  program
    .command('completion')
    .description("print the script that completes commands, flags and a cluster's names in your shell")
    .addArgument(new Argument('<shell>', 'your shell').choices(Object.keys(SCRIPTS)))
    .addHelpText('after', EXAMPLES)
    .action((shell: keyof typeof SCRIPTS) => {
      terminal.stdout.write(SCRIPTS[shell]);
    });

  // It answers as Cobra's programs do, which is what kubectl expects: a candidate a line, and then ":0" for files or ":4".
  program
    .command(COMPLETE, { hidden: true })
    .argument('[words...]')
    .action(async (words: readonly string[]) => {
      const found = await completionsOf(program, words, terminal.env);
      const lines = found === 'files' ? [':0'] : [...found.map((candidate) => candidate.join('\t')), ':4'];
      terminal.stdout.write(`${lines.join('\n')}\n`);
    });
}
