/** A failure that the user can mend. Its message names the cause, and is all that is shown. */
export class InputError extends Error {}

/** When every address of a host fails, Node's error has a code and no message. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || ((error as NodeJS.ErrnoException).code ?? '') : String(error);
}
