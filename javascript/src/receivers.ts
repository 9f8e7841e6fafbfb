// The three forms of an answer's body, each taken as it arrives: JSON, events, and a file.
import { createHash } from "node:crypto";

import type { Call } from "./call.js";
import type { CallEvents } from "./functions.js";
import type { components } from "./openapi.js";
import type { Answer } from "./verify.js";

type Event = components["schemas"]["Event"];
type Received = Omit<Answer, "status" | "nonce" | "sentSha256">;

const NEWLINE = 0x0a;

function parse(bytes: Buffer): unknown {
  return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
}

/** Takes JSON. It and its subclasses throw for a body that cannot be a daemon's. */
export class Receiver {
  #held: Buffer[] = [];
  #count = 0;

  constructor(private readonly mostBytes: number) {}

  add(piece: Buffer): void {
    this.countUp(piece.length);
    this.#held.push(piece);
  }

  complete(): Received {
    const body = this.takeHeld();
    return { json: () => parse(body) };
  }

  protected takeHeld(): Buffer {
    const held = Buffer.concat(this.#held.splice(0));
    this.#count -= held.length;
    return held;
  }

  protected countUp(size: number): void {
    this.#count += size;
    if (this.#count > this.mostBytes)
      throw new Error(`the answer is larger than ${this.mostBytes} bytes`);
  }
}

export class FileReceiver extends Receiver {
  /** The body is the file, so the answer that has the record comes in a header. */
  constructor(
    mostBytes: number,
    private readonly header: string,
  ) {
    super(mostBytes);
  }

  override complete(): Received {
    return { json: () => parse(Buffer.from(this.header, "latin1")), file: this.takeHeld() };
  }
}

export class EventReceiver extends Receiver {
  readonly #digests = { stdout: createHash("sha256"), stderr: createHash("sha256") };
  #last: { result: unknown } | undefined;

  constructor(
    mostBytes: number,
    private readonly call: Call,
    private readonly calls: CallEvents,
  ) {
    super(mostBytes);
  }

  override add(piece: Buffer): void {
    let rest = piece;
    for (let end; (end = rest.indexOf(NEWLINE)) >= 0; rest = rest.subarray(end + 1)) {
      super.add(rest.subarray(0, end));
      this.#takeEvent(this.takeHeld());
    }
    super.add(rest);
  }

  override complete(): Received {
    const last = this.#last;
    if (last === undefined || this.takeHeld().length > 0)
      throw new Error("the events were cut short");
    const { stdout, stderr } = this.#digests;
    const outputSha256 = { stdout: stdout.digest("hex"), stderr: stderr.digest("hex") };
    return { json: () => last.result, outputSha256, calls: this.calls.seen };
  }

  #takeEvent(line: Buffer): void {
    if (this.#last !== undefined) throw new Error("an event came after the result");
    if (this.calls.take(line)) return;
    const event = eventIn(line);
    if (event.event === "call") throw new Error("a call came that was not asked for");
    if (event.event === "result") {
      this.#last = event;
    } else if (Object.hasOwn(this.#digests, event.event)) {
      this.countUp(Buffer.byteLength(event.text));
      this.#digests[event.event].update(event.text);
      this.call.addOutput(event.event, event.text);
    }
  }
}

function eventIn(line: Buffer): Event {
  try {
    const event = parse(line) as Event;
    const isOutput = event.event === "stdout" || event.event === "stderr";
    if (isOutput ? typeof event.text === "string" : typeof event.event === "string") return event;
  } catch {
    // The parser's own message would quote the peer, which may echo the token.
  }
  throw new Error("an event is not a daemon's");
}
