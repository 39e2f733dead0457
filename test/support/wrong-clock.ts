/** Flags for Node that set a process's wall clock ahead by `error` ms. */
export function wrongClock(error) {
  const code = `const now = Date.now; Date.now = () => now() + ${error};`;
  return ['--import', `data:text/javascript,${encodeURIComponent(code)}`];
}

/** The same, by the number that a file holds, so that the clock can step while the process runs. */
export function steppingClock(file) {
  const code = `import { readFileSync } from 'node:fs';
    const [now, read] = [Date.now, () => Number(readFileSync(${JSON.stringify(file)}, 'utf8'))];
    let error = read();
    setInterval(() => { error = read(); }, 200).unref();
    Date.now = () => now() + error;`;
  return ['--import', `data:text/javascript,${encodeURIComponent(code)}`];
}
