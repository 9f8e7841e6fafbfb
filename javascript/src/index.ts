// Scans a script's imports, then refuses it or runs it in a fresh sandbox.
export { check, type CheckOptions } from "./check.js";
export { GateError, PolicyError, SessionEndedError } from "./errors.js";
export { Gate } from "./gate.js";
export type { Session } from "./session.js";
export type * from "./types.js";
