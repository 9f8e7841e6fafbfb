// One daemon: its connections, its description, and checked exchanges with it.
import { randomBytes } from "node:crypto";
import type { Agent, IncomingHttpHeaders } from "node:http";

import type { Address } from "./address.js";
import { Call } from "./call.js";
import { sha256 } from "./digest.js";
import { agentFor, type Bounds, Exchange, type Message, TimedOut } from "./exchange.js";
import { causeOf, Lost, NotRun, Unreachable } from "./failures.js";
import { CallEvents } from "./functions.js";
import { EventReceiver, FileReceiver, Receiver } from "./receivers.js";
import { DESCRIBE, isSentOnce, type Request } from "./request.js";
import { isResult } from "./result.js";
import { boundsOf, shortfall } from "./shortfall.js";
import type { Description, Result } from "./types.js";
import {
  type Answer,
  policyDiffers,
  type Recorded,
  verifiedDescription,
  type Verifier,
} from "./verify.js";

/** How to reach a daemon, private or remote. */
export interface Daemon {
  /** For messages. */
  readonly name: string;
  /** Starts a private daemon that is not running. May throw NotRun. */
  address(signal: AbortSignal): Promise<Address>;
  /** Says whether the next `address` gives a new process. */
  noteUnreachable?(address: Address, error: unknown): boolean;
  close?(): Promise<void>;
}

const EVENTS = "application/x-ndjson";
const SMALL_EXCHANGE: Bounds = { milliseconds: 30_000, answerBytes: 16 << 20 };
const DESCRIPTION_LIFE_MS = 60_000;
// After any other refusal, the daemon may no longer be as it was described.
const ROUTINE_REFUSALS = ["policy", "invalid", "capacity"];

export class Endpoint {
  inFlight = 0;
  /** Until then, other daemons are tried first. */
  downUntil = 0;
  #agent: Agent | undefined;
  #described: { description: Description; expiry: number } | undefined;

  constructor(
    private readonly daemon: Daemon,
    private readonly token?: string,
    private readonly authorities?: Buffer,
  ) {}

  /** Asks the daemon. Throws NotRun or Cancelled. */
  async describe(call: Call): Promise<Description> {
    try {
      const description = verifiedDescription(await this.#exchange(DESCRIBE, SMALL_EXCHANGE, call));
      this.#described = { description, expiry: performance.now() + DESCRIPTION_LIFE_MS };
      return description;
    } catch (error) {
      throw error instanceof Lost ? new Unreachable(this.daemon.name, error) : error;
    }
  }

  /** Sends the request whole at most once. Throws NotRun, Lost or Cancelled. */
  async ask<Reply extends Recorded>(
    request: Request,
    verify: Verifier<Reply>,
    call: Call,
  ): Promise<Reply | Result> {
    try {
      const description = await this.#descriptionThatAdmits(request, call);
      const answer = await this.#exchange(
        request,
        boundsOf(request, call.hasFunctions, description),
        call,
      );
      const reply = verify(request, answer);
      if (policyDiffers(reply, description)) await this.#confirmPolicy(reply, call);
      if (isResult(reply)) this.#note(reply, answer, call);
      return reply;
    } catch (error) {
      if (error instanceof Lost || error instanceof Unreachable) this.#described = undefined;
      throw error instanceof Lost && !call.isDispatched
        ? new Unreachable(this.daemon.name, error)
        : error;
    }
  }

  async close(): Promise<void> {
    this.#agent?.destroy();
    await this.daemon.close?.();
  }

  #note(result: Result, answer: Answer, call: Call): void {
    if (answer.outputSha256 === undefined) {
      // An older daemon sends no events.
      call.addOutput("stdout", result.stdout);
      call.addOutput("stderr", result.stderr);
    }
    if (result.ran === false) call.isDispatched = false;
    if (result.refusal && !ROUTINE_REFUSALS.includes(result.refusal.reason))
      this.#described = undefined;
  }

  async #descriptionThatAdmits(request: Request, call: Call): Promise<Description> {
    const { description: cached, expiry = 0 } = this.#described ?? {};
    // A refusal needs a fresh description.
    if (cached && performance.now() < expiry && !shortfall(request, call.hasFunctions, cached))
      return cached;
    const description = await this.describe(call);
    const refusal = shortfall(request, call.hasFunctions, description);
    if (refusal) throw refusal;
    return description;
  }

  async #confirmPolicy(reply: Recorded, call: Call): Promise<void> {
    const fault = "the answer fails verification: policy_sha256 is not the described policy's";
    const description = await this.describe(call).catch((error: unknown) => {
      throw error instanceof NotRun ? new Lost(`${fault}, and ${error.message}`) : error;
    });
    if (policyDiffers(reply, description)) throw new Lost(fault);
  }

  async #exchange(request: Request, bounds: Bounds, call: Call, mayRetry = true): Promise<Answer> {
    const address = await this.daemon.address(call.signal);
    const exchange = new Exchange(
      address,
      (this.#agent ??= agentFor(address, this.authorities)),
      bounds,
      call.signal,
    );
    const post = (answer: Request): Promise<Answer> =>
      this.#exchange(answer, SMALL_EXCHANGE, new Call());
    const wantsEvents = request.script !== undefined && call.wantsEvents;
    const calls = wantsEvents ? new CallEvents(request.session, call, post) : undefined;
    const receiverFor = (headers: IncomingHttpHeaders): Receiver => {
      if (calls && headers["content-type"]?.startsWith(EVENTS))
        return new EventReceiver(bounds.answerBytes, call, calls);
      const header = headers["importgate-answer"];
      return bounds.fileBytes && typeof header === "string"
        ? new FileReceiver(bounds.fileBytes, header)
        : new Receiver(bounds.answerBytes);
    };
    const nonce = randomBytes(16).toString("hex");
    const sentSha256 = sha256(request.body ?? "");
    try {
      const { status, receiver } = await exchange.perform(
        this.#message(request, address, nonce, wantsEvents),
        receiverFor,
      );
      return { status, nonce, sentSha256, ...receiver.complete() };
    } catch (error) {
      call.signal.throwIfAborted();
      if (isSentOnce(request) && exchange.isSentWhole)
        throw new Lost(`the answer was lost: ${causeOf(error)}`);
      // Nothing ran, so a new connection is safe.
      const isRestarted = this.daemon.noteUnreachable?.(address, error);
      if (!mayRetry || error instanceof TimedOut || !(exchange.isReused || isRestarted)) {
        throw new Unreachable(this.daemon.name, error);
      }
      return this.#exchange(request, bounds, call, false);
    } finally {
      if (isSentOnce(request) && exchange.isSentWhole) call.isDispatched = true;
      if (calls) calls.isOver = true;
    }
  }

  #message(
    { method, path, query = "", body, isTransfer }: Request,
    address: Address,
    nonce: string,
    wantsEvents: boolean,
  ): Message {
    const headers = {
      Host: address.authority,
      "Importgate-Nonce": nonce,
      ...(wantsEvents && { Accept: EVENTS }),
      ...(body && {
        "Content-Type": `application/${isTransfer ? "octet-stream" : "json"}`,
        "Content-Length": body.length,
      }),
      ...(this.token !== undefined && { Authorization: `Bearer ${this.token}` }),
    };
    return { method, path: address.prefix + path + query, headers, body };
  }
}
