// Whether a daemon, by its description, can take a request, and how long its answer may take.
import { meets } from "./arguments.js";
import type { Bounds } from "./exchange.js";
import { NotRun } from "./failures.js";
import { LARGE_INPUT_ADVICE, type Request } from "./request.js";
import type { Description, Isolation } from "./types.js";

// For the daemon's scan, start-up and two file steps, of at most 30 s each, and for the network.
const MARGIN_MS = 150_000;
// Artifacts and displays share 64 MiB, and a byte can take six of JSON. The rest is for the report.
const ANSWER_BYTES = (6 * 64 + 32) << 20;

export function shortfall(
  request: Request,
  hasFunctions: boolean,
  description: Description,
): NotRun | undefined {
  const most = description.maximums;
  for (const [isNeeded, maximum, what] of [
    [hasFunctions, most.call_bytes, "call host functions"],
    [request.batchSize, most.batch_inputs, "run batches"],
    [request.isTransfer, most.file_bytes, "stream files"],
  ] as const) {
    if (isNeeded && !maximum) return new NotRun("unsupported", `the daemon is too old to ${what}`);
  }
  const { limits = {} } = request;
  for (const [what, asked, maximum] of [
    ["the code's size in bytes", request.script?.bytes, most.code_bytes],
    [
      "the request's size in bytes",
      request.body?.length,
      request.isTransfer ? most.file_bytes : most.body_bytes,
    ],
    ["the timeout in ms", limits.timeout_ms, most.timeout_ms],
    ["the CPU limit in ms", limits.cpu_ms, most.cpu_ms],
    ["the memory limit in bytes", limits.memory_bytes, most.memory_bytes],
    ["the disk limit in bytes", limits.disk_bytes, most.disk_bytes],
    ["the lifetime in ms", limits.session_lifetime_ms, most.session_lifetime_ms],
  ] as const) {
    if (asked === undefined || maximum === undefined || asked <= maximum) continue;
    const advice =
      what.startsWith("the request") && request.inputBytes ? `. ${LARGE_INPUT_ADVICE}` : "";
    return new NotRun(
      "request",
      `${what}, ${asked}, is above the daemon's maximum of ${maximum}${advice}`,
    );
  }
  if (request.floor === undefined || request.language === undefined) return undefined;
  return (
    languageShortfall(request.language, description) ?? tierShortfall(request.floor, description)
  );
}

function languageShortfall(language: string, description: Description): NotRun | undefined {
  const runtime = language === "typescript" ? "javascript" : language;
  const names: string[] = description.languages.map((each) => each.name);
  if (names.includes(runtime)) return undefined;
  const why =
    description.unavailable_languages?.find((each) => each.name === runtime)?.reason ??
    `it runs ${names.join(", ") || "no language"}`;
  return new NotRun("unsupported", `the daemon cannot run '${language}': ${why}`);
}

function tierShortfall(asked: Isolation, description: Description): NotRun | undefined {
  const floor = meets(description.minimum_isolation, asked) ? description.minimum_isolation : asked;
  const tiers = description.tiers.filter((tier) => meets(tier.isolation, floor));
  if (tiers.some((tier) => tier.proved === true)) return undefined;
  const why = tiers[0]?.reason ?? "the daemon has no such backend";
  return new NotRun("isolation", `no sandbox gives '${floor}' isolation: ${why}`);
}

export function boundsOf(
  request: Request,
  hasFunctions: boolean,
  { limits, maximums }: Description,
): Bounds {
  // A session's request waits for the session's turn, and then for the daemon's.
  let milliseconds = MARGIN_MS + maximums.wait_ms * (request.session === undefined ? 1 : 2);
  if (request.floor !== undefined) milliseconds += request.limits?.timeout_ms ?? limits.timeout_ms;
  if (hasFunctions) milliseconds += maximums.call_wait_ms ?? 0;
  // Each of two streams can take six bytes of JSON for one, and come in base64 as well.
  let answerBytes = ANSWER_BYTES + 16 * Math.min(limits.output_bytes, 64 << 20);
  if (request.batchSize) {
    // A batch starts no further input after the longest timeout, or 16 MiB of results.
    milliseconds += maximums.timeout_ms;
    answerBytes += 8 * (16 << 20);
  }
  return {
    milliseconds,
    answerBytes,
    fileBytes: request.isTransfer ? maximums.file_bytes : undefined,
  };
}
