// A refused or lost run is a result. These are for what no result can report.
import type { Ran, Refusal } from "./types.js";

/** A policy cannot be read. The message names the place. */
export class PolicyError extends Error {
  override name = "PolicyError";
}

/** A gate is closed, or could not do what was asked. */
export class GateError extends Error {
  override name = "GateError";

  constructor(
    message: string,
    /** Why nothing was done. Null if there was no refusal, as when an answer was lost. */
    readonly refusal: Refusal | null = null,
    /** Whether the code or the request may have taken effect. */
    readonly ran: Ran = false,
  ) {
    super(message);
  }
}

/** The session is gone, with its variables and files, or never was this caller's. */
export class SessionEndedError extends GateError {
  override name = "SessionEndedError";
}
