// Answers one question: what if the scan were the only wall?
import type { Tone } from "./dom";
import { listEffects } from "./effects";
import type { Example } from "./examples";
import type { Scan } from "./scan";

export type Judgement = [tone: Tone, word: string, reason: string];

/** Seeing no effect proves nothing, so a script that runs is "safe" only if we wrote it to be. */
export function safety(scan: Scan, example: Example | undefined): Judgement {
  if (scan.verdict === "invalid") {
    return ["plain", "Not judged", "The scan refuses what it cannot read."];
  }
  if (scan.verdict === "refused") return ["good", "Safe", "None of the script would run."];
  if (scan.effects.length > 0) {
    return [
      "bad",
      "Unsafe",
      `Nothing would stop its likely effects: ${listEffects(scan.effects)}.`,
    ];
  }
  if (example?.known === "reads-unseen") {
    return ["bad", "Unsafe", "This script opens a file, and the scan does not see it."];
  }
  if (example?.known === "harmless") return ["good", "Safe", "This script only does a sum."];
  if (scan.counts.skipped > 0) {
    return ["warn", "Unknown", "The scan skipped code that could do anything."];
  }
  return ["warn", "Not proven", "The scan sees no effect, but a script can hide one."];
}
