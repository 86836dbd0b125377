/** Why a call failed. */
export class HermesError extends Error {
  override readonly name = "HermesError";
  /** A stable word to match on. */
  readonly code: string;
  /** What to do next, for a person to read. */
  readonly hint: string | undefined;

  constructor(code: string, message: string, hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** Anything that was thrown, as text for a person. */
export function describe(error: unknown): string {
  if (error instanceof HermesError && error.hint) return `${error.message}\n${error.hint}`;
  const message: unknown = Object(error).message;
  return typeof message === "string" ? message : String(error);
}
