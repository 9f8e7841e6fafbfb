// The ways in which a call ends without a verified answer. None leaves the package.
import { getSystemErrorMap } from "node:util";

import type { Refusal } from "./types.js";

/** Certainly nothing ran: no daemon was sent the whole request. */
export class NotRun extends Error {
  constructor(
    readonly reason: Refusal["reason"],
    message: string,
  ) {
    super(message);
  }

  get refusal(): Refusal {
    return { reason: this.reason, message: this.message };
  }
}

/** The daemon could not be reached, or what answered is not a daemon. */
export class Unreachable extends NotRun {
  constructor(url: string, cause: unknown) {
    super("environment", `cannot use ${url}: ${causeOf(cause)}`);
  }
}

/** The request was sent, and no answer came that could be verified. */
export class Lost extends Error {}

/** The caller gave up, or closed the gate. */
export class Cancelled extends Error {}

export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? error.message;
}
