import colors from 'picocolors';
import { taintwarden } from '../support/product.ts';

export function chapter(title) {
  console.log(`\n${colors.bold(`== ${title}`)}\n`);
}

export function say(text) {
  console.log(text);
}

export function showOutput(command, output) {
  console.log(`${colors.cyan(`$ ${command}`)}\n${output.trimEnd()}\n`);
}

export async function answerTo(args) {
  const { status, stdout, stderr } = await taintwarden(args);
  if (status !== 0) throw new Error(`taintwarden ${args.join(' ')} failed: ${stderr}`);
  return stdout;
}

/** Runs taintwarden and shows what it prints. `hidden` are flags that a user would not need to type. */
export async function show(args, hidden = []) {
  showOutput(`taintwarden ${args.join(' ')}`, await answerTo([...args, ...hidden]));
}
