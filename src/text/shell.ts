import { printable } from './printable.ts';

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${printable(word).replaceAll("'", `'\\''`)}'`;
}

/** A command line that is safe to paste into a POSIX shell, whatever its words hold. */
export function shellCommand(...words: readonly string[]): string {
  return words.map(quoted).join(' ');
}

/** A name from a file could start with a dash, and kubectl would take it for a flag. */
export function kubectlTarget(kind: string, name: string): string[] {
  return name.startsWith('-') ? [`${kind}/${name}`] : [kind, name];
}
