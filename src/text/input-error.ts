/** A failure that the user can mend. Its message names the cause, and is all that is shown. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
