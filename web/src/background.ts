import type { ScanAnswer, ScanRequest, WorkerMessage } from "./scan";

/** Runs the analyzer in a worker. Only the latest request is ever answered. */
export class BackgroundAnalyzer {
  private worker: Worker | null = null;
  private state: "loading" | "idle" | "scanning" = "loading";
  private waiting: ScanRequest | null = null;

  constructor(private readonly onAnswer: (answer: ScanAnswer) => void) {}

  request(request: ScanRequest): void {
    this.cancel();
    this.waiting = request;
    if (!this.worker) this.start();
    else if (this.state === "idle") this.sendWaiting();
  }

  /** A scan cannot be interrupted, so its worker is ended. */
  cancel(): void {
    this.waiting = null;
    if (this.state === "scanning") this.stop();
  }

  private start(): void {
    // importgate: allow computed-import -- worker.js is built from worker.ts, which is checked
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    const receive = (message: WorkerMessage) => {
      if (this.worker === worker) this.receive(message);
    };
    worker.addEventListener("message", (event) => receive(event.data));
    worker.addEventListener("error", (event) => {
      receive({ kind: "failure", message: event.message || "its files could not be loaded" });
    });
    this.worker = worker;
  }

  private stop(): void {
    this.worker?.terminate();
    this.worker = null;
    this.state = "loading";
  }

  private receive(message: WorkerMessage): void {
    this.state = "idle";
    if (message.kind === "ready") return this.sendWaiting();
    if (message.kind === "failure") this.stop();
    this.onAnswer(message);
  }

  private sendWaiting(): void {
    if (!this.waiting) return;
    this.worker?.postMessage(this.waiting);
    this.waiting = null;
    this.state = "scanning";
  }
}
