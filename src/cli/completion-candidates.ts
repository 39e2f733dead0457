// What may come next on a command line, by the program's own declarations.

import type { Argument, Command, Option } from 'commander';
import { contextNames } from '../kube/connection.ts';
import { connectionFlagsIn, type Given, objectNames, subjectNames } from './completion-names.ts';

type Candidate = readonly [word: string, description?: string];
type Completions = readonly Candidate[] | 'files';

interface Line {
  readonly given: Given;
  readonly operands: readonly string[];
  /** The last word is a flag that waits for its value. */
  readonly open: Option | undefined;
}

/** What no shell gives a meaning to. Any other name is left out, so that none can become a command. */
const PLAIN_WORD = /^[\w.][\w.:/@+-]*$/;
const PATH = /^(file|path|manifest|dump)s?$/;

const optionsOf = (command: Command): Option[] => command.createHelp().visibleOptions(command);

/** Takes --flag, --flag=value, -f, -fvalue and -f=value. */
function optionIn(command: Command, word: string): [option: Option | undefined, value: string | undefined] {
  const [, flag, rest] = /^(--[^=]+|-[^-])(.+)?$/s.exec(word) ?? [];
  return [optionsOf(command).find(({ long, short }) => flag && [long, short].includes(flag)), rest?.replace(/^=/, '')];
}

function lineOf(command: Command, words: readonly string[]): Line {
  const given = new Map<string, string[]>();
  const operands: string[] = [];
  let open: Option | undefined;
  for (const word of words) {
    const [option, value] = open ? [open, word] : optionIn(command, word);
    open = option?.required && value === undefined ? option : undefined;
    if (option && !open) given.set(option.name(), [...(given.get(option.name()) ?? []), value ?? '']);
    else if (!word.startsWith('-')) operands.push(word);
  }
  return { given, operands, open };
}

/** A value is known by its placeholder, as in `--policy <file>`, or where that is only <name>, by its flag. */
function subjectOf(taker: Option | Argument): string {
  const placeholder = 'flags' in taker ? /<(.*)>/.exec(taker.flags)?.[1] : undefined;
  return placeholder && placeholder !== 'name' ? placeholder : taker.name();
}

async function namesOf(subject: string, line: Line, current: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const { given, operands } = line;
  if (subject === 'context') return contextNames(connectionFlagsIn(given), env);
  if (given.has('filename')) return [];
  if (subject === 'namespace') return objectNames(['Namespace'], given, env);
  if (subject === 'node') return objectNames(['Node'], given, env);
  return subject === 'name' ? subjectNames(operands, current, given, env) : [];
}

async function valuesOf(
  taker: Option | Argument,
  line: Line,
  current: string,
  env: NodeJS.ProcessEnv,
): Promise<Completions> {
  const subject = subjectOf(taker);
  if (PATH.test(subject)) return 'files';
  const names = taker.argChoices ?? (await namesOf(subject, line, current, env).catch(() => []));
  return names.filter((name) => PLAIN_WORD.test(name) && name.startsWith(current)).map((name) => [name]);
}

/** The last of `words` is the one being typed, and may be empty. */
export async function completionsOf(
  program: Command,
  words: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<Completions> {
  const [name, ...before] = words.slice(0, -1);
  const current = words.at(-1) ?? '';
  const matching = (all: Candidate[]): Candidate[] => all.filter(([word]) => word.startsWith(current));
  const commands = program.createHelp().visibleCommands(program);
  const command = name === undefined || name === 'help' ? program : commands.find((one) => one.name() === name);
  if (!command) return [];

  const line = lineOf(command, before);
  if (line.open) return valuesOf(line.open, line, current, env);
  const [option, value] = current.startsWith('--') ? optionIn(command, current) : [];
  if (option && value !== undefined) return valuesOf(option, line, value, env);
  if (current.startsWith('-'))
    return matching(optionsOf(command).map(({ long, flags, description }) => [long ?? flags, description]));
  if (command === program) return matching(commands.map((one) => [one.name(), one.description()]));
  const argument = command.registeredArguments.find(({ variadic }, at) => variadic || at === line.operands.length);
  return argument ? valuesOf(argument, line, current, env) : [];
}
