export function table(heading, counts) {
  console.log(`\n${heading}`);
  for (const [name, count] of Object.entries(counts).sort())
    console.log(`${name.padEnd(36)}${String(count).padStart(6)}`);
}
