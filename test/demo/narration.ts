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

/** Runs taintwarden and shows what it prints. `hidden` are flags that a user would not need to type. */
export async function show(args, hidden = []) {
  const { status, stdout, stderr } = await taintwarden([...args, ...hidden]);
  if (status !== 0) throw new Error(`taintwarden ${args.join(' ')} failed: ${stderr}`);
  showOutput(`taintwarden ${args.join(' ')}`, stdout);
}
