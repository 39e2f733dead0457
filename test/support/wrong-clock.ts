/** Flags for Node that set a process's wall clock ahead by `error` ms. */
export function wrongClock(error) {
  const code = `const now = Date.now; Date.now = () => now() + ${error};`;
  return ['--import', `data:text/javascript,${encodeURIComponent(code)}`];
}
