import recorded from "../recordings/recordings.json";

/** In the order that a request meets them. */
export const HOPS = [
  "model",
  "framework",
  "adapter",
  "client",
  "daemon",
  "scan",
  "sandbox",
] as const;
export type Hop = (typeof HOPS)[number];

export interface RecordedRun {
  code: string;
  stdout: string;
  stderr: string;
}

export interface Scenario {
  title: string;
  request: unknown;
  answer: unknown;
  hops_passed: string[];
  stopped_at: string | null;
  /** True, false or "unknown". */
  ran: boolean | string;
}

export interface GrantRun {
  policy: string;
  stdout: string;
  /** As counted by the server that the script asked. */
  requests_received: number;
}

interface Recordings {
  recorded_with: string;
  examples: Record<string, RecordedRun>;
  grants: {
    code: string;
    url: string;
    runs: Record<"no_network" | "not_granted" | "granted", GrantRun>;
  };
  scenarios: Record<string, Record<string, Scenario>>;
}

export const RECORDINGS: Recordings = recorded;
