// The controller under test: one process at a time, with the shipped rights.

/** Node flags that put the process's clock ahead. */
function clockFlags(ahead) {
  const code = `const Real = Date;
    globalThis.Date = class extends Real {
      constructor(...given) { super(...(given.length > 0 ? given : [Date.now()])); }
      static now() { return Real.now() + ${ahead}; }
    };`;
  return ['--import', `data:text/javascript,${encodeURIComponent(code)}`];
}

export function controllersOf(warden, bundle) {
  const processes = [];
  const stopped = new Set();
  const crashes = [];
  return {
    processes,
    crashes,
    async start({ clockAhead } = {}) {
      const controller = await warden.start([], { path: bundle, nodeFlags: clockAhead ? clockFlags(clockAhead) : [] });
      processes.push(controller);
      void controller.exited.then(({ status, signal }) => {
        if (!stopped.has(controller)) crashes.push(`exit ${status ?? signal}: ${controller.stderr.slice(-800)}`);
      });
    },
    stop() {
      for (const controller of processes) stopped.add(controller);
      return Promise.all(processes.map((controller) => controller.stop()));
    },
  };
}
