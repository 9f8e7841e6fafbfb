// Verifies that an answer belongs to the request that was sent. No I/O.
import { meets } from "./arguments.js";
import { jsonDigest, sha256 } from "./digest.js";
import { Lost, NotRun } from "./failures.js";
import type { SeenCall } from "./functions.js";
import type { components } from "./openapi.js";
import type { Request } from "./request.js";
import { isResult, readResult, type SentResult } from "./result.js";
import type { Description, Result, RunRecord } from "./types.js";

type Schemas = components["schemas"];

/** An answer that is not yet verified, and what was sent for it. */
export interface Answer {
  status: number;
  /** The JSON that has the record, wherever this kind of answer carried it. */
  json(): unknown;
  nonce: string;
  sentSha256: string;
  /** Of each stream's events, if the answer came as events. */
  outputSha256?: { stdout: string; stderr: string };
  /** By their numbers, which count from 1. */
  calls?: ReadonlyMap<number, SeenCall>;
  file?: Buffer;
}

export interface Recorded {
  record: RunRecord | null;
}

/** Throws Lost unless the answer is the daemon's, unaltered, to this very request. */
export type Verifier<Reply extends Recorded> = (request: Request, answer: Answer) => Reply | Result;

type Bound = Pick<SentResult, "version" | "record"> & Partial<SentResult>;

const PROTOCOL = 1;

export function demand(holds: boolean, otherwise: string): void {
  if (!holds) throw new Lost(`the answer fails verification: ${otherwise}`);
}

/** The types say what a daemon sends. Whatever else comes fails on the way, and ends here. */
function reading<Value>(answer: Answer, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (error instanceof Lost || error instanceof NotRun) throw error;
    // The answer is not quoted: it is unverified, and an error page may echo the token.
    throw new Lost(`the answer (HTTP ${answer.status}) is not a daemon's`);
  }
}

/** For a route that answers with `Reply`, unless it refuses or is stopped first. */
export function replyVerifier<Sent extends Recorded, Reply extends Recorded = Sent>(
  read: (sent: Sent, request: Request, answer: Answer) => Reply,
  statuses: readonly number[] = [200],
): Verifier<Reply> {
  return (request, answer) =>
    reading(answer, () => {
      const value = boundTo(request, answer);
      if (value.ran !== undefined) return checkedResult(request, answer, value as SentResult);
      demand(statuses.includes(answer.status), `it does not fit HTTP ${answer.status}`);
      return read(value as unknown as Sent, request, answer);
    });
}

export const verifiedResult: Verifier<Result> = (request, answer) =>
  reading(answer, () => checkedResult(request, answer, boundTo(request, answer) as SentResult));

/** It has the results of the first inputs. The daemon had no room for the rest, and ran none. */
export const verifiedBatch = replyVerifier(
  ({ results, report, record }: Extract<Schemas["BatchAnswer"], { results: unknown }>, request) => {
    demand(results.length === request.batchSize, "it has not a result for each input");
    results.forEach((each, index) => {
      const { batch } = each.record;
      demand(batch?.id === record.id && batch.index === index, "a result is another input's");
      checkOutcome(request, each);
    });
    const end = results.findIndex(
      (each, index) => index > 0 && each.refusal?.reason === "capacity",
    );
    const left = end < 0 ? [] : results.splice(end);
    demand(
      left.every((each) => each.ran === false),
      "an input ran out of turn",
    );
    return { results: results.map((each) => readResult({ ...each, report })), record };
  },
);

/** Throws NotRun with the daemon's refusal. No code has been sent, so that needs no proof. */
export function verifiedDescription(answer: Answer): Description {
  return reading(answer, () => {
    if (answer.status !== 200) {
      const { reason, message } = (answer.json() as SentResult).refusal as NotRun;
      throw new NotRun(reason, message.toString());
    }
    const description = answer.json() as Description;
    const { protocol, policy, limits, maximums, languages, tiers } = description;
    if (protocol.valueOf() !== PROTOCOL) {
      throw new NotRun(
        "unsupported",
        `the daemon speaks protocol ${protocol}, and this client speaks ${PROTOCOL}`,
      );
    }
    demand(policy.sha256 === jsonDigest(policy.rules), "its policy's digest is wrong");
    // The client's own bounds and refusals are worked out from these.
    const counts = [limits.timeout_ms, limits.output_bytes, maximums.wait_ms, maximums.timeout_ms];
    counts.push(maximums.call_wait_ms ?? 0, maximums.file_bytes ?? 0);
    demand(
      counts.every((count) => Number.isInteger(count) && count >= 0),
      "a limit is not a count",
    );
    const parts = [...languages, ...tiers, ...(description.unavailable_languages ?? [])];
    demand(
      parts.every((part) => part instanceof Object),
      "a language or a tier is not described",
    );
    return description;
  });
}

/** An early refusal involves no policy, and that of an unknown token names another policy. */
export function policyDiffers(answer: Recorded, description: Description): boolean {
  if (isResult(answer) && answer.ran === false && answer.report === null) return false;
  return answer.record?.policy_sha256 !== description.policy.sha256;
}

export function checkLimits(request: Request, record: RunRecord): void {
  for (const name of ["timeout_ms", "cpu_ms", "memory_bytes", "disk_bytes"] as const) {
    const asked = request.limits?.[name];
    demand(
      asked === undefined || asked === record.limits[name],
      `${name} is not what was asked for`,
    );
  }
}

function boundTo(request: Request, answer: Answer): Bound {
  const value = answer.json() as Bound;
  const { record, ...rest } = value;
  const { http } = record;
  demand(value.version === 1 && record.version === 1, "its version is unknown");
  demand(record.result_sha256 === jsonDigest(rest), "result_sha256 is not its digest");
  demand(record.request_sha256 === jsonDigest(http), "request_sha256 is not that of `http`");
  demand(http.nonce === answer.nonce, "its nonce is another request's");
  // A refusal can come before the daemon has read or understood the body, or for an unknown route.
  const isRefusal = Boolean(value.refusal) && answer.status !== 200;
  const fits = (theirs: string | null, ours: string | null): boolean =>
    theirs === ours || (isRefusal && theirs === null);
  demand(http.method === request.method && fits(http.path, request.path), "the route differs");
  demand(fits(http.body_sha256, answer.sentSha256), "body_sha256 is not what was sent");
  demand(
    fits(record.script_sha256, request.script?.sha256 ?? null),
    "script_sha256 is not what was sent",
  );
  if (request.session !== undefined) {
    // The record names no session that was not found.
    const isUnfound = request.method === "DELETE" && record.session === null;
    demand(isUnfound || fits(record.session, request.session), "the session differs");
  }
  return value;
}

function checkedResult(request: Request, answer: Answer, sent: SentResult): Result {
  demand(
    (sent.refusal !== null) === (answer.status !== 200),
    `its status does not fit HTTP ${answer.status}`,
  );
  demand(!request.batchSize || sent.ran !== true, "it has one result for a batch");
  checkOutcome(request, sent);
  for (const stream of ["stdout", "stderr"] as const) {
    const whole = sha256(sent[stream]);
    demand(
      (answer.outputSha256?.[stream] ?? whole) === whole,
      `its ${stream} events do not add up to the result`,
    );
  }
  // The daemon could not finish the record of a run that it lost.
  if (sent.status !== "lost") checkCalls(answer.calls ?? new Map(), sent.record);
  return readResult(sent);
}

function checkOutcome(request: Request, { ran, status, refusal, record }: SentResult): void {
  demand([true, false, "unknown"].includes(ran), "`ran` has no meaning");
  demand((refusal !== null) === (status === "refused"), "its status does not fit its refusal");
  demand(refusal === null || ran === false, "it is a refusal of something that ran");
  if (ran === false) return;
  checkLimits(request, record);
  const { floor } = request;
  demand(
    floor === undefined || meets(record.isolation, floor),
    `its isolation is below '${floor}'`,
  );
}

function checkCalls(seen: ReadonlyMap<number, SeenCall>, { calls = [] }: RunRecord): void {
  for (const [number, ours] of seen) {
    const theirs = calls[number - 1];
    demand(theirs !== undefined, "its record lacks a call that was made");
    demand(
      theirs?.name === ours.name && theirs.arguments_sha256 === ours.argumentsSha256,
      "a call differs from its record",
    );
  }
  calls.forEach(({ answer_sha256: digest }, index) => {
    demand(
      digest === null || digest === seen.get(index + 1)?.answerSha256,
      "a call differs from its record",
    );
  });
}
