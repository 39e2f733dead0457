import { describe } from 'vitest';
import { findProgram, howToGet } from './programs.ts';

/** A suite that needs real programs. Without them it is skipped, and its name says why. */
export function suite(name, programs, body) {
  const missing = programs.filter((needed) => !findProgram(needed));
  if (missing.length === 0) describe(name, body);
  else describe.skip(`${name} (${howToGet(missing)})`, body);
}
