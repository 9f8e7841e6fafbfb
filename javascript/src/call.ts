// One call of a gate: how it ends early, and the callbacks that it serves.
import { Cancelled } from "./failures.js";
import type { RunOptions } from "./types.js";

export class Call {
  /** Whether a daemon may have, or have had, the whole of a request that it must not get twice. */
  isDispatched = false;
  readonly functions: NonNullable<RunOptions["functions"]>;
  readonly #stop = new AbortController();
  readonly #onOutput: RunOptions["onOutput"];
  #output: Promise<void> = Promise.resolve();
  #noteCancelled = (): void => undefined;
  readonly #cancelled = new Promise<void>((resolve) => (this.#noteCancelled = resolve));
  #outputFault: { error: unknown } | undefined;

  constructor({ functions, onOutput }: Pick<RunOptions, "functions" | "onOutput"> = {}) {
    this.functions = { ...functions };
    this.#onOutput = onOutput;
  }

  /** Its reason is a Cancelled or a Lost. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get hasFunctions(): boolean {
    return Object.keys(this.functions).length > 0;
  }

  get wantsEvents(): boolean {
    return this.hasFunctions || this.#onOutput !== undefined;
  }

  stop(reason: Error = new Cancelled()): void {
    this.#stop.abort(reason);
    if (reason instanceof Cancelled) this.#noteCancelled();
  }

  /** Returns at once, so that a slow callback holds up neither the daemon nor the deadline. */
  addOutput(stream: "stdout" | "stderr", text: string): void {
    if (!text) return;
    this.#output = this.#output
      .then(async () => void (this.#outputFault ?? (await this.#onOutput?.(stream, text))))
      .catch((error: unknown) => {
        this.#outputFault = { error };
        this.stop();
      });
  }

  /** Rejects with whatever `onOutput` threw. A cancelled call does not wait for `onOutput`. */
  async flushOutput(): Promise<void> {
    await Promise.race([this.#output, this.#cancelled]);
    if (this.#outputFault) throw this.#outputFault.error;
  }
}
