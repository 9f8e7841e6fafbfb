// The public face of the client. docs/reference/typescript.md is its manual.
import {
  CELL_OPTIONS,
  expectArgument,
  expectOptions,
  INPUT_OPTIONS,
  SANDBOX_OPTIONS,
} from "./arguments.js";
import { runEach } from "./batch.js";
import { Client, PRIVATE_OPTIONS } from "./client.js";
import type { components } from "./openapi.js";
import { scriptRequest } from "./request.js";
import type { Session } from "./session.js";
import { attachSession, listSessions, openSession } from "./sessions.js";
import type {
  Abortable,
  BatchOptions,
  Description,
  GateOptions,
  Report,
  Result,
  RunOptions,
  ScanOptions,
  SessionInfo,
  SessionOptions,
} from "./types.js";
import { replyVerifier, verifiedResult } from "./verify.js";

const REMOTE_OPTIONS = ["policy", "minimumIsolation", "caFile"] as const;
const verifiedScan = replyVerifier((sent: components["schemas"]["Check"]) => sent);

/** @internal */
export const gatesThatSendAPolicy = new WeakSet<Gate>();

/** Scans scripts, and runs them in fresh sandboxes. */
export class Gate {
  readonly #client: Client;

  /** Uses the daemons at `url`, or with none, a private daemon. */
  constructor(options: GateOptions = {}) {
    expectOptions(options, ["url", "token", ...REMOTE_OPTIONS, ...PRIVATE_OPTIONS]);
    this.#client = new Client(options);
    if (this.#client.policy !== undefined) gatesThatSendAPolicy.add(this);
  }

  /** Uses the daemons in IMPORTGATE_URL, between commas, with IMPORTGATE_TOKEN if that is set. */
  static fromEnv(options: Pick<GateOptions, "policy" | "minimumIsolation" | "caFile"> = {}): Gate {
    expectOptions(options, REMOTE_OPTIONS);
    const urls = process.env.IMPORTGATE_URL?.trim();
    if (!urls)
      throw new TypeError(
        "IMPORTGATE_URL is not set: set it, or use new Gate() for a private daemon",
      );
    const token = process.env.IMPORTGATE_TOKEN?.trim() || undefined;
    return new Gate({ ...options, url: urls.split(",").map((url) => url.trim()), token });
  }

  /**
   * Scans the code, then refuses it or runs it, at most once. A refusal or a failure of the gate is
   * a result, and only misuse rejects. Aborting `signal` stops the sandbox, and gives "cancelled".
   */
  async run(code: string, options: RunOptions = {}): Promise<Result> {
    expectArgument("code", code);
    expectOptions(options, ["language", ...CELL_OPTIONS, ...SANDBOX_OPTIONS]);
    const settings = this.#client.settings(options);
    return this.#client.attempt(settings, (call) => {
      const request = scriptRequest("/v1/runs", code, settings);
      return this.#client.onAny((endpoint) => endpoint.ask(request, verifiedResult, call));
    });
  }

  /** Runs the code once for each of `stdins`, in one sandbox, and gives their results in order. */
  async runEach(code: string, options: BatchOptions): Promise<Result[]> {
    expectArgument("code", code);
    expectOptions(options, [
      "stdins",
      "language",
      "files",
      "args",
      ...INPUT_OPTIONS,
      ...SANDBOX_OPTIONS,
    ]);
    expectArgument("stdins", options.stdins);
    return runEach(this.#client, code, [...options.stdins], this.#client.settings(options));
  }

  /** The daemon's scan, as a run would get it. */
  async check(code: string, options: ScanOptions = {}): Promise<Report> {
    expectArgument("code", code);
    expectOptions(options, ["language", "files", "policy", "signal"]);
    const settings = { ...this.#client.settings(options), minimumIsolation: undefined };
    const scan = await this.#client.demand<components["schemas"]["Check"]>(settings, (call) => {
      const request = scriptRequest("/v1/check", code, settings);
      return this.#client.onAny((endpoint) => endpoint.ask(request, verifiedScan, call));
    });
    return scan.report;
  }

  /** Asks a daemon what can be run there. Call it first, to learn early if a daemon cannot start. */
  async describe(options: Abortable = {}): Promise<Description> {
    expectOptions(options, ["signal"]);
    return this.#client.demand<Description>(options, (call) =>
      this.#client.onAny((endpoint) => endpoint.describe(call)),
    );
  }

  /** Opens a sandbox whose Python variables and files persist. Every cell gets `functions`. */
  async session(options: SessionOptions = {}): Promise<Session> {
    expectOptions(options, [
      "lifetimeSeconds",
      "idleSeconds",
      "functions",
      "signal",
      ...SANDBOX_OPTIONS,
    ]);
    return openSession(this.#client, this.#client.settings(options));
  }

  /** An open session, which must meet this gate's floor and have its policy. Disposal keeps it open. */
  async attach(id: string, options: Abortable = {}): Promise<Session> {
    expectOptions(options, ["signal"]);
    return attachSession(this.#client, id, options);
  }

  /** This caller's open sessions. It rejects unless every daemon answers. */
  async sessions(options: Abortable = {}): Promise<SessionInfo[]> {
    expectOptions(options, ["signal"]);
    return listSessions(this.#client, options);
  }

  /** Cancels the calls in flight, and stops a private daemon. A remote daemon's sessions stay open. */
  close(): Promise<void> {
    return this.#client.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
