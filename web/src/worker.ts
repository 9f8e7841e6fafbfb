import { load, PolicyError, type Analyzer } from "../module/importgate";
import { scanWith, type ScanAnswer, type ScanRequest, type WorkerMessage } from "./scan";

function send(message: WorkerMessage): void {
  postMessage(message);
}

function trouble(error: unknown): ScanAnswer {
  return {
    kind: error instanceof PolicyError ? "bad-policy" : "failure",
    message: error instanceof Error ? error.message : String(error),
  };
}

function answer(analyzer: Analyzer, request: ScanRequest): ScanAnswer {
  try {
    return { kind: "scan", scan: scanWith(analyzer, request) };
  } catch (error) {
    return trouble(error);
  }
}

try {
  const analyzer = await load();
  addEventListener("message", (event: MessageEvent<ScanRequest>) => {
    send(answer(analyzer, event.data));
  });
  send({ kind: "ready" });
} catch (error) {
  send(trouble(error));
}
