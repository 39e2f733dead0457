// What comes along when a command's output is copied from a terminal or a ticket.
const SHELLS = [
  // "$ ", "% ", "> ", the "+ " of `set -x`, and the arrows of popular themes. "+ key: value" is data from a diff.
  /[$%>+❯➜»›λ](?: |$)(?![\s-]*[\w.-]+:(?: |$))/,
  // "user@host:~$ ", "[root@host ~]# ", "(venv) user@host dir % " and "bash-5.1$ ".
  /(?:\([^)]*\) )?(?:\[?[\w.-]+@[\w.-]+(?!: )[^$#%]{0,200}|\w*sh-[\d.]+|[~/][^$#%:]{0,200})[$#%>](?: |$)/,
  /(?:PS [^>]{0,200}|[A-Z]:\\[^>]{0,200})>/,
  // A command by itself, or after a prompt of any other make.
  /(?:[^\s"'{#-](?:(?!: ).){0,200} )?(?:kubectl|oc|k)(?:\.exe)? (?:get|describe|cluster-info|-)/,
];
const KUBECTL_REMARKS = [/Warning: /, /Error from server/, /error: /, /No resources found/, /[EWI]\d{4} \d\d:\d\d:/];
const CODE_FENCE = /```/;

const NOISE = new RegExp(`^(?:${[...SHELLS, ...KUBECTL_REMARKS, CODE_FENCE].map(({ source }) => source).join('|')})`);

/** True of a shell prompt, a remark of kubectl's or a Markdown fence, and of no line that starts YAML or JSON data. */
export function isTerminalNoise(line: string): boolean {
  return NOISE.test(line.slice(0, 500));
}

/** Blanks the noise above and below the data, so that every line keeps its number. */
export function withoutSurroundingNoise(text: string): string {
  const lines = text.split('\n');
  const isData = (line: string): boolean => !/^\s*(#|$)/.test(line) && !isTerminalNoise(line);
  const [first, last] = [lines.findIndex(isData), lines.findLastIndex(isData)];
  return lines.map((line, at) => ((at < first || at > last) && isTerminalNoise(line) ? '' : line)).join('\n');
}
