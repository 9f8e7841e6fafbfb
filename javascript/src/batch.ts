// One script with many inputs, in as few requests as they fit.
import type { Client } from "./client.js";
import { NotRun } from "./failures.js";
import {
  base64,
  LARGE_INPUT_ADVICE,
  MOST_INPUT_BYTES,
  scriptRequest,
  type Settings,
  sizeOf,
} from "./request.js";
import { isResult, ownResult } from "./result.js";
import type { Content, Result } from "./types.js";
import { verifiedBatch } from "./verify.js";

const MOST_INPUTS = 1000;
// Of one request's inputs, unless it has only one.
const MOST_BYTES = 16 << 20;

export async function runEach(
  client: Client,
  code: string,
  stdins: readonly Content[],
  settings: Settings,
): Promise<Result[]> {
  const room = Math.min(
    MOST_BYTES,
    MOST_INPUT_BYTES - sizeOf(Object.values(settings.files ?? {})),
    settings.diskBytes ?? Infinity,
  );
  const results: Result[] = [];
  while (results.length < stdins.length) {
    const first = results.length;
    const inputs = firstThatFit(stdins.slice(first, first + MOST_INPUTS), room);
    // Rejecting now would lose the results so far.
    const answer =
      client.isClosed && first > 0
        ? ownResult(false, "cancelled")
        : await client.attempt(settings, (call) => {
            if (sizeOf(inputs) > MOST_INPUT_BYTES) {
              throw new NotRun(
                "request",
                `stdins[${first}] is over ${MOST_INPUT_BYTES >> 20} MiB. ${LARGE_INPUT_ADVICE}`,
              );
            }
            const fields = {
              stdins_base64: inputs.map((input, index) =>
                base64(input, `stdins[${first + index}]`),
              ),
            };
            const request = {
              ...scriptRequest("/v1/batches", code, settings, fields),
              batchSize: inputs.length,
            };
            return client.onAny((endpoint) => endpoint.ask(request, verifiedBatch, call));
          });
    // One result stands for every input: the batch was refused, stopped or lost as a whole.
    results.push(...(isResult(answer) ? inputs.map(() => answer) : answer.results));
  }
  return results;
}

// An input that is too large goes alone, so that no other is refused with it.
function firstThatFit(inputs: Content[], room: number): Content[] {
  let size = 0;
  const end = inputs.findIndex((input, index) => (size += sizeOf([input])) > room && index > 0);
  return end < 0 ? inputs : inputs.slice(0, end);
}
