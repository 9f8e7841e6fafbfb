// One HTTP exchange, which knows whether its request may have gone out whole.
// That knowledge is what tells `ran: false` from `ran: "unknown"`, and fetch does not give it.
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { LookupFunction, Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";

import type { Address } from "./address.js";
import type { Receiver } from "./receivers.js";

/** Limits on one whole exchange, however slowly its bytes come. */
export interface Bounds {
  milliseconds: number;
  answerBytes: number;
  /** Set for a transfer, whose time starts again with each mebibyte that moves. */
  fileBytes?: number;
}

export interface Message {
  method: string;
  path: string;
  headers: http.OutgoingHttpHeaders;
  body?: Uint8Array;
}

const PIECE_BYTES = 256 << 10;
const CONNECT_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
// Well under the daemon's 60 s, so that it seldom closes a connection just as a request leaves.
const LONGEST_IDLE_MS = 15_000;
const MISDIRECTED = 421;

// A token may go to localhost in clear text, so no resolver has a say in where that is.
const loopback: LookupFunction = (_name, _options, found) =>
  found(null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);

export function agentFor(address: Address, authorities?: Buffer): http.Agent {
  const options = { keepAlive: true, maxFreeSockets: 32, timeout: LONGEST_IDLE_MS, noDelay: true };
  const agent = address.isTls
    ? new https.Agent({ ...options, ca: authorities, rejectUnauthorized: true })
    : new http.Agent(options);
  // A daemon sends bytes on an idle connection to warn that it will close it.
  const discard = function (this: Socket): void {
    this.destroy();
  };
  const { reuseSocket } = agent;
  agent.on("free", (socket: Socket) => socket.once("data", discard));
  agent.reuseSocket = (socket, request) =>
    reuseSocket.call(agent, socket.off("data", discard), request);
  return agent;
}

export class TimedOut extends Error {
  override message = "timed out";
}

export class Exchange {
  /** Whether the request may have been sent whole. A daemon runs no partial one. */
  isSentWhole = false;
  /** Whether it took a connection that was kept, which the daemon may just have closed. */
  isReused = false;
  #isAnswered = false;

  constructor(
    private readonly address: Address,
    private readonly agent: http.Agent,
    private readonly bounds: Bounds,
    private readonly signal: AbortSignal,
  ) {}

  async perform(
    { body, ...head }: Message,
    receiverFor: (headers: http.IncomingHttpHeaders) => Receiver,
  ): Promise<{ status: number; receiver: Receiver }> {
    // Two turns of the loop include a poll, which finds the kept connections that have closed.
    await nextTurn();
    await nextTurn();
    this.signal.throwIfAborted();
    const { place, isTls } = this.address;
    const lookup =
      "host" in place && place.host === "localhost"
        ? { lookup: loopback, autoSelectFamily: true }
        : {};
    const request = (isTls ? https : http).request({
      ...place,
      ...head,
      ...lookup,
      agent: this.agent,
    });

    let reason: unknown;
    const stop = (why: unknown): void => void request.destroy((reason ??= why) as Error);
    const onAbort = (): void => stop(this.signal.reason);
    const timeOut = (): void => stop(new TimedOut());
    const deadline = setTimeout(timeOut, Math.min(this.bounds.milliseconds, LONGEST_TIMER_MS));
    const connecting = setTimeout(timeOut, CONNECT_MS);
    this.signal.addEventListener("abort", onAbort);
    let moved = 0;
    const noteProgress = (size: number): void => {
      const hasEarned = (moved + size) >> 20 > moved >> 20;
      moved += size;
      if (hasEarned && this.bounds.fileBytes !== undefined) deadline.refresh();
    };
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        request.on("response", resolve).on("error", reject);
        request.on("close", () => reject(new Error("the connection was closed without an answer")));
        this.#connected(request)
          .then(() => clearTimeout(connecting))
          .then(() => this.#send(request, body ?? new Uint8Array(), noteProgress))
          .catch(reject);
      });
      this.#isAnswered = true;
      const receiver = receiverFor(response.headers);
      const { socket, statusCode: status = 0 } = response;
      for await (const piece of response as AsyncIterable<Buffer>) {
        receiver.add(piece);
        noteProgress(piece.length);
      }
      if (status === MISDIRECTED || !this.isSentWhole) socket.destroy();
      return { status, receiver };
    } catch (error) {
      request.destroy();
      throw reason ?? this.#explained(error);
    } finally {
      this.#isAnswered = true;
      clearTimeout(deadline);
      clearTimeout(connecting);
      this.signal.removeEventListener("abort", onAbort);
    }
  }

  async #connected(request: http.ClientRequest): Promise<void> {
    const [socket] = (await once(request, "socket")) as [Socket];
    this.isReused = request.reusedSocket;
    if (!this.isReused) await once(socket, this.address.isTls ? "secureConnect" : "connect");
  }

  // Stops early if the peer answers, as a daemon does when it refuses early.
  async #send(
    request: http.ClientRequest,
    body: Uint8Array,
    noteProgress: (size: number) => void,
  ): Promise<void> {
    let rest = body;
    for (; rest.length > PIECE_BYTES; rest = rest.subarray(PIECE_BYTES)) {
      await new Promise((resolve) => request.write(rest.subarray(0, PIECE_BYTES), resolve));
      // A write that fits in the socket's buffer ends with no poll for an answer.
      await nextTurn();
      if (this.#isAnswered || request.destroyed) return;
      noteProgress(PIECE_BYTES);
    }
    this.isSentWhole = true;
    request.end(rest);
  }

  #explained(error: unknown): unknown {
    const { code = "", errno } = error as NodeJS.ErrnoException;
    if (code.startsWith("HPE_")) return new Error("the answer was cut short, or is not HTTP");
    if (code !== "ECONNRESET" || errno !== undefined) return error;
    return new Error(
      this.#isAnswered ? "the answer was cut short" : "the connection was closed without an answer",
    );
  }
}
