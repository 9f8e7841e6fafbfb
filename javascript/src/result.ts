// Results as a caller gets them. No I/O.
import { GateError, SessionEndedError } from "./errors.js";
import type { components } from "./openapi.js";
import type { Artifact, Ran, Refusal, Result } from "./types.js";

export type SentResult = components["schemas"]["Result"];

export function readResult(sent: SentResult): Result {
  return { ...sent, artifacts: sent.artifacts.map(withContent), fault: sent.record.fault };
}

// Not enumerable, so that a result stays JSON data.
function withContent(file: SentResult["artifacts"][number]): Artifact {
  const value = Buffer.from(file.content_base64, "base64");
  return Object.defineProperty({ ...file }, "content", { value }) as Artifact;
}

/** A result that the client makes without a daemon's answer. It has no output or record. */
export function ownResult(ran: Ran, status: Result["status"], rest: Partial<Result> = {}): Result {
  return {
    version: 1,
    ran,
    status,
    refusal: null,
    exit_code: null,
    signal: null,
    stdout: "",
    stderr: "",
    stdout_truncated: false,
    stderr_truncated: false,
    artifacts: [],
    missing_artifacts: [],
    report: null,
    record: null,
    fault: null,
    ...rest,
  };
}

export function refused(refusal: Refusal, rest: Partial<Result> = {}): Result {
  return ownResult(false, "refused", { refusal, ...rest });
}

export function isResult(answer: object): answer is Result {
  return "ran" in answer;
}

/** For a call that gives no result. */
export function errorIn(result: Result): GateError {
  const kind = result.session_ended ? SessionEndedError : GateError;
  const message = result.refusal?.message ?? result.fault ?? "the call was cancelled";
  return new kind(message, result.refusal, result.ran);
}
