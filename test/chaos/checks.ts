/** `failures` lists the problems that each check found. Any problem fails the process. */
export function printChecks(failures) {
  console.log('\nChecks');
  for (const [check, problems] of Object.entries(failures)) {
    console.log(problems.length === 0 ? `     ok  ${check}` : ` FAILED  ${check}: ${problems.length}`);
    for (const problem of problems.slice(0, 5)) console.log(`           ${problem}`);
    if (problems.length > 0) process.exitCode = 1;
  }
}
