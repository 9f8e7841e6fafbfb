import recorded from "../recordings/recordings.json";

export const HOPS = [
  "model",
  "framework",
  "adapter",
  "client",
  "scan",
  "daemon",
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

interface Recordings {
  recorded_with: string;
  examples: Record<string, RecordedRun>;
  scenarios: Record<string, Record<string, Scenario>>;
}

export const RECORDINGS: Recordings = recorded;
