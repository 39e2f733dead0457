export class ApiError extends Error {
  /** The HTTP status, or 0 when no answer came, in which case a write may still have landed. */
  readonly status: number;
  readonly retryAfter: number;

  constructor(status: number, message: string, retryAfter = 0) {
    super(message);
    this.status = status;
    this.retryAfter = retryAfter;
  }
}

export function hasStatus(error: unknown, ...statuses: readonly number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Counts as a 401 even where nothing was sent, since it equally rules out that a write landed. */
export class SignInError extends ApiError {
  constructor(user: string, cause: string) {
    super(401, `cannot sign in${user && ` as "${user}"`}: ${cause}`);
  }
}
