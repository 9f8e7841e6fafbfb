// A gate's daemons and calls in flight: which daemon is next, and how each call ends.
import { readFileSync } from "node:fs";

import { expectSafeFor, parseUrl } from "./address.js";
import { meets } from "./arguments.js";
import { Call } from "./call.js";
import { jsonDigest } from "./digest.js";
import { Endpoint } from "./endpoint.js";
import { GateError } from "./errors.js";
import { Cancelled, Lost, NotRun, Unreachable } from "./failures.js";
import { inlinePolicy } from "./policy.js";
import { PrivateDaemon } from "./private_daemon.js";
import type { Settings } from "./request.js";
import { errorIn, isResult, ownResult, refused } from "./result.js";
import type { GateOptions, Isolation, Policy, Result } from "./types.js";

export const PRIVATE_OPTIONS = ["program", "python", "nodeModules", "mounts", "serveArgs"] as const;

const AVOID_FAILED_MS = 10_000;
// These refusals are about one daemon. Any other refusal is about the request, and is final.
const REASONS_TO_MOVE_ON = ["capacity", "environment", "isolation"];

export class Client {
  readonly floor: Isolation;
  readonly isPrivate: boolean;
  /** What a remote gate sends with each request. */
  readonly policy: Policy | undefined;
  isClosed = false;
  /** The daemon that was chosen longest ago comes first. */
  endpoints: readonly Endpoint[];
  readonly #calls = new Set<Call>();

  constructor(options: GateOptions) {
    this.floor = options.minimumIsolation ?? "kernel";
    this.isPrivate = options.url === undefined;
    if (this.isPrivate) {
      if ((options.token ?? options.caFile) !== undefined)
        throw new TypeError("token and caFile need a url");
      this.endpoints = [new Endpoint(new PrivateDaemon(options, this.floor))];
    } else {
      this.endpoints = remoteEndpoints(options);
      this.policy = options.policy === undefined ? undefined : inlinePolicy(options.policy);
    }
  }

  /** A call's options, with the gate's floor and policy. */
  settings(options: Settings): Settings {
    const { minimumIsolation: asked = this.floor } = options;
    const policy = options.policy === undefined ? this.policy : inlinePolicy(options.policy);
    if (this.policy !== undefined && jsonDigest(policy) !== jsonDigest(this.policy)) {
      throw new TypeError(
        "a request holds one policy, and this remote gate already sends its own: " +
          "give it to the gate or to the call, not to both",
      );
    }
    return { ...options, policy, minimumIsolation: meets(asked, this.floor) ? asked : this.floor };
  }

  /** What `work` gives, or else a result that the client makes for its failure. */
  async attempt<Reply>(
    options: Settings,
    work: (call: Call) => Promise<Reply>,
    evenIfClosed = false,
  ): Promise<Reply | Result> {
    if (this.isClosed && !evenIfClosed) throw new GateError("the gate is closed");
    const call = new Call(options);
    const cancel = (): void => call.stop();
    if (!evenIfClosed) this.#calls.add(call);
    // Node warns when many calls listen to one signal, so each listens to a copy.
    const signal = options.signal && AbortSignal.any([options.signal]);
    signal?.addEventListener("abort", cancel);
    try {
      if (signal?.aborted) throw new Cancelled();
      return await work(call);
    } catch (error) {
      if (error instanceof NotRun) return refused(error.refusal);
      if (error instanceof Lost) return ownResult("unknown", "lost", { fault: error.message });
      if (error instanceof Cancelled) return ownResult(call.isDispatched && "unknown", "cancelled");
      throw error;
    } finally {
      await call.flushOutput().finally(() => {
        signal?.removeEventListener("abort", cancel);
        this.#calls.delete(call);
      });
    }
  }

  /** As `attempt`, for a call that gives no result, and so rejects for each failure. */
  async demand<Reply extends object>(
    options: Settings,
    work: (call: Call) => Promise<Reply | Result>,
    evenIfClosed = false,
  ): Promise<Reply> {
    const reply = await this.attempt({ signal: options.signal }, work, evenIfClosed);
    if (!isResult(reply)) return reply;
    options.signal?.throwIfAborted();
    throw errorIn(reply);
  }

  /** Tries each daemon at most once, and the next only if certainly nothing ran. */
  async onAny<Reply extends object>(ask: (endpoint: Endpoint) => Promise<Reply>): Promise<Reply> {
    const untried = new Set(this.endpoints);
    const refusals: Reply[] = [];
    const failures: NotRun[] = [];
    for (let endpoint; (endpoint = this.#choose(untried));) {
      try {
        const reply = await this.on(endpoint, ask);
        if (!isResult(reply) || !REASONS_TO_MOVE_ON.includes(reply.refusal?.reason ?? ""))
          return reply;
        refusals.push(reply);
      } catch (error) {
        if (!(error instanceof NotRun)) throw error;
        failures.push(error);
      }
    }
    // A daemon's refusal tells the caller most, and a failure to connect tells least.
    if (refusals[0]) return refusals[0];
    throw failures.find((failure) => failure.reason !== "environment") ?? failures[0];
  }

  async on<Reply>(endpoint: Endpoint, ask: (endpoint: Endpoint) => Promise<Reply>): Promise<Reply> {
    endpoint.inFlight += 1;
    try {
      const reply = await ask(endpoint);
      endpoint.downUntil = 0;
      return reply;
    } catch (error) {
      if (error instanceof Unreachable || error instanceof Lost)
        endpoint.downUntil = performance.now() + AVOID_FAILED_MS;
      throw error;
    } finally {
      endpoint.inFlight -= 1;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const call of this.#calls) call.stop();
    await Promise.all(this.endpoints.map((endpoint) => endpoint.close()));
  }

  // The least busy daemon, with those that have failed last.
  #choose(untried: Set<Endpoint>): Endpoint | undefined {
    const now = performance.now();
    const [chosen] = this.endpoints
      .filter((each) => untried.has(each))
      .sort(
        (left, right) =>
          Number(left.downUntil > now) - Number(right.downUntil > now) ||
          left.inFlight - right.inFlight,
      );
    if (chosen === undefined) return undefined;
    untried.delete(chosen);
    this.endpoints = [...this.endpoints.filter((each) => each !== chosen), chosen];
    return chosen;
  }
}

function remoteEndpoints(options: GateOptions): Endpoint[] {
  const { url = [], token, caFile } = options;
  const misplaced = PRIVATE_OPTIONS.find((name) => options[name] !== undefined);
  if (misplaced)
    throw new TypeError(`${misplaced} is for a private daemon: a remote one has its own`);
  const addresses = [...new Set([url].flat())].map(parseUrl);
  if (addresses.length === 0) throw new TypeError("url is an empty array");
  if (token !== undefined) for (const address of addresses) expectSafeFor(token, address);
  if (caFile !== undefined && !addresses.some((address) => address.isTls))
    throw new TypeError("caFile needs an https:// url");
  const authorities = caFile === undefined ? undefined : readFileSync(caFile);
  return addresses.map(
    (address) =>
      new Endpoint(
        { name: address.url, address: () => Promise.resolve(address) },
        token,
        authorities,
      ),
  );
}
