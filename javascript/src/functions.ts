// The `call` events of one answer: runs each host function once, and sends what came of it.
import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect, toUSVString } from "node:util";

import { isPlainObject } from "./arguments.js";
import type { Call } from "./call.js";
import { sha256 } from "./digest.js";
import { causeOf, Lost } from "./failures.js";
import { decode, encode } from "./plain_data.js";
import type { Request } from "./request.js";

/** A call of a host function, as this client got it and answered it. */
export interface SeenCall {
  name: string;
  argumentsSha256: string;
  answerSha256?: string;
}

// The arguments are the script's, so they are cut out as bytes, and parsed where a fault in them
// fails only that call.
const EVENT = /^\{"event":"call","id":"([0-9a-f]+-([0-9]{1,9}))","name":"(\w+)","arguments":/;
const LONGEST_EVENT_HEAD = 512;
const MOST_MESSAGE_CHARACTERS = 64 << 10;
const DELIVERY_MS = 30_000;
const [TAKEN, GONE, TOO_LARGE, MISDIRECTED] = [200, 410, 413, 421];
const WORTH_REPEATING = [MISDIRECTED, 502, 503, 504];

// The answers whose functions the current code was called from.
const enclosing = new AsyncLocalStorage<readonly CallEvents[]>();

/** Whether the current code is a function for which a cell of that session waits. */
export function isAwaitedBy(session: string): boolean {
  return enclosing.getStore()?.some((each) => each.session === session && !each.isOver) ?? false;
}

export class CallEvents {
  readonly seen = new Map<number, SeenCall>();
  isOver = false;
  // Taken now, since events may arrive in the context that first used the connection.
  readonly #inCallersContext = AsyncLocalStorage.snapshot();

  constructor(
    readonly session: string | undefined,
    private readonly call: Call,
    private readonly post: (request: Request) => Promise<{ status: number }>,
  ) {}

  /** False for another kind of event. Throws for a call that must not be made. */
  take(line: Buffer): boolean {
    const [head, id, number, name] =
      EVENT.exec(line.toString("latin1", 0, LONGEST_EVENT_HEAD)) ?? [];
    if (head === undefined || name === undefined) return false;
    if (this.seen.has(Number(number)) || !Object.hasOwn(this.call.functions, name)) {
      throw new Error("a call came twice, or is of a function that was not given");
    }
    const given = line.subarray(head.length, -1);
    const seen: SeenCall = { name, argumentsSha256: sha256(given) };
    this.seen.set(Number(number), seen);
    void this.#inCallersContext(() =>
      enclosing.run([...(enclosing.getStore() ?? []), this], () => this.#answerTo(name, given)),
    )
      // Even reading what a function threw can throw.
      .catch(() => errorAnswer("Error", `${name}() threw something that has no text`))
      .then((answer) => this.#deliver(`/v1/calls/${id}`, seen, answer));
    return true;
  }

  async #answerTo(name: string, given: Buffer): Promise<Buffer> {
    let args: unknown[];
    try {
      const parts = decode(given.toString()) as { args: unknown[]; kwargs: object };
      if (!Array.isArray(parts.args) || !isPlainObject(parts.kwargs))
        throw new Error("they have the wrong form");
      args = Object.keys(parts.kwargs).length > 0 ? [...parts.args, parts.kwargs] : parts.args;
    } catch (error) {
      return errorAnswer("ValueError", `the arguments of ${name}() are faulty: ${causeOf(error)}`);
    }
    let value: unknown;
    try {
      value = await this.call.functions[name]?.apply(undefined, args as never[]);
    } catch (error) {
      return error instanceof Error
        ? errorAnswer(error.name, error.message)
        : errorAnswer("Error", inspect(error));
    }
    try {
      return encode("value", value);
    } catch (error) {
      const type = error instanceof TypeError ? "TypeError" : "ValueError";
      return errorAnswer(type, `${name}() ran, but its value cannot be sent, as ${causeOf(error)}`);
    }
  }

  // An answer can be sent again, since the daemon takes only the first.
  async #deliver(path: string, seen: SeenCall, body: Buffer): Promise<void> {
    seen.answerSha256 = sha256(body);
    const deadline = performance.now() + DELIVERY_MS;
    while (!this.isOver) {
      const { status, cause } = await this.post({ method: "POST", path, body }).then(
        (answer) => ({ status: answer.status, cause: `HTTP ${answer.status}` }),
        (error: unknown) => ({ status: 503, cause: causeOf(error) }),
      );
      if (status === TAKEN || status === GONE) return;
      if (status === TOO_LARGE && body.indexOf('{"value"') === 0) {
        const fault = `${seen.name}() ran, but its value is larger than the daemon takes`;
        return this.#deliver(path, seen, errorAnswer("ValueError", fault));
      }
      if (!WORTH_REPEATING.includes(status) || performance.now() > deadline) {
        return this.call.stop(new Lost(`the answer of ${seen.name}() was not taken: ${cause}`));
      }
      // Behind a load balancer, the next connection may lead to the right daemon.
      await sleep(status === MISDIRECTED ? 5 : 100);
    }
  }
}

function errorAnswer(type: unknown, whole: unknown): Buffer {
  const text = String(whole);
  const message =
    text.length > MOST_MESSAGE_CHARACTERS
      ? `${text.slice(0, MOST_MESSAGE_CHARACTERS)} [cut]`
      : text;
  return encode("error", { type: toUSVString(String(type)), message: toUSVString(message) });
}
