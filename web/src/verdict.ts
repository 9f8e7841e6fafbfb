import type { Effect } from "../module/importgate";
import { part, say } from "./dom";
import type { Example } from "./examples";
import type { Scan } from "./scan";

export type Tone = "good" | "bad" | "warn" | "plain";

export const EFFECT_NAMES: Record<Effect, string> = {
  "file-read": "file read",
  "file-write": "file write",
  "file-inspect": "file inspection",
  process: "new process",
  network: "network use",
  environment: "environment access",
  native: "native code",
  deserialize: "deserialisation",
};

function effectsOf(scan: Scan): string {
  return scan.effects.map((effect) => EFFECT_NAMES[effect]).join(", ");
}

/** Seeing no effect proves nothing, so a script that runs is "safe" only if we wrote it to be. */
function safety(scan: Scan, example: Example | undefined): [Tone, string, string] {
  if (scan.verdict === "refused") {
    return ["good", "Safe", "The scan refuses it, so none of it runs."];
  }
  if (scan.verdict === "invalid") {
    return ["good", "Safe", "The scan refuses what it cannot read, so none of it runs."];
  }
  if (scan.effects.length > 0) {
    return [
      "bad",
      "Unsafe",
      `It passes the scan, and likely reaches outside itself: ${effectsOf(scan)}.`,
    ];
  }
  if (example?.known === "reads-unseen") {
    return [
      "bad",
      "Unsafe",
      "It passes the scan, which sees no effect. We know that it opens a file only because we wrote it.",
    ];
  }
  if (example?.known === "harmless") {
    return ["good", "Safe", "It passes, and the scan sees no effect. It only does a sum."];
  }
  if (scan.unreadable || scan.counts.skipped > 0) {
    return ["warn", "Unknown", "It passes, but the scan skipped code that could do anything."];
  }
  return [
    "warn",
    "No effect seen",
    "That is not proof of safety: the last example shows none either, and opens a file.",
  ];
}

function showHeadline(tone: Tone, word: string, reason: string): void {
  part("verdict").dataset.tone = tone;
  say(part("safety"), word);
  say(part("safety-reason"), reason);
}

export function showVerdict(scan: Scan, example: Example | undefined): void {
  showHeadline(...safety(scan, example));
  const { allowed, refused, skipped } = scan.counts;
  const numbers = { found: allowed + refused + skipped, allowed, rejected: refused, skipped };
  for (const [id, number] of Object.entries(numbers)) say(part(id), number.toLocaleString("en"));

  const runs = scan.verdict === "allowed";
  say(part("would-run"), runs ? "Yes" : "No");
  const prevented = runs ? "" : " (prevented)";
  say(part("effects"), scan.effects.length > 0 ? effectsOf(scan) + prevented : "None seen");
}

export function showNoVerdict(word: string, reason: string): void {
  showHeadline("plain", word, reason);
  for (const metric of part("metrics").querySelectorAll("dd")) say(metric, "–");
}
