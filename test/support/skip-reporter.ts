/** Names what was skipped. Under TAINTWARDEN_NO_SKIPS, which CI sets, a skip fails the run. */
export default class SkipReporter {
  onInit(vitest) {
    this.filtered = Boolean(vitest.config.testNamePattern);
  }

  onTestRunEnd(modules) {
    if (this.filtered) return;
    const skipped = new Set(
      modules
        .flatMap((module) => [...module.children.allTests('skipped')])
        // The tests of a suite whose set-up failed count as skipped too, and are reported as that failure.
        .filter((test) => test.module.state() !== 'failed')
        .map((test) => `${test.module.relativeModuleId}: ${test.parent.fullName ?? test.fullName}`),
    );
    if (skipped.size === 0) return;
    console.log(['Skipped:', ...skipped].join('\n  '));
    if (process.env.TAINTWARDEN_NO_SKIPS) {
      console.log('TAINTWARDEN_NO_SKIPS is set, so this run fails.');
      process.exitCode = 1;
    }
  }
}
