// What each of the three walls would do with the script.
import type { Finding } from "../module/importgate";
import { counted, part, say, type Tone } from "./dom";
import type { Example } from "./examples";
import { safety, type Judgement } from "./safety";
import type { Scan } from "./scan";

type Outcome = [tone: Tone, text: string];

function located({ line, message }: Finding): string {
  return `Line ${line}: ${message}${/[.?]$/.test(message) ? "" : "."}`;
}

function scanVerdict({ verdict, unreadable, rows, counts, listsApply }: Scan): Judgement {
  if (unreadable) return ["warn", "Cannot be read", located(unreadable)];
  const refusal = rows.find((row) => row.decision === "refused");
  if (verdict !== "allowed" && refusal) {
    const others =
      counts.refused > 1 ? ` See ${counted(counts.refused - 1, "more refusal")} below.` : "";
    return ["bad", "Refused", located(refusal) + others];
  }
  const passes = (reason: string): Judgement => ["accent", "Passes the scan", reason];
  if (!listsApply) return passes("The mode is None, so every import is allowed.");
  const skip = rows.find((row) => row.decision === "skipped");
  if (skip) return passes(`The scan skipped line ${skip.line}: ${skip.message}.`);
  const found =
    rows.length > 0 ? "The policy allows these imports." : "There is no import to judge.";
  return passes(`${found} That alone does not make a script safe.`);
}

function guardOutcome({ verdict, listsApply, guardRefusal, counts }: Scan): Outcome {
  if (verdict !== "allowed") return ["plain", "Not reached."];
  if (!listsApply) return ["warn", "Off, because the mode is None."];
  if (guardRefusal) {
    const { name, line } = guardRefusal;
    return ["bad", `Would refuse \`${name}\` when line ${line} imports it.`];
  }
  if (counts.skipped > 0) return ["accent", "Would judge any import that was skipped."];
  return ["accent", "Has no known import to refuse."];
}

function sandboxOutcome({ verdict, guardRefusal }: Scan): Outcome {
  if (verdict !== "allowed") return ["plain", "Not started."];
  if (guardRefusal) return ["accent", "Would run the script, and that import would fail."];
  return ["accent", "Would run the script, cut off from your files and the network."];
}

function showJudgement(id: string, [tone, word, reason]: Judgement): void {
  part(id).dataset.tone = tone;
  say(part(`${id}-word`), word);
  say(part(`${id}-reason`), reason);
}

function showOutcome(wall: string, [tone, text]: Outcome): void {
  part(wall).dataset.tone = tone;
  say(part(`${wall}-outcome`), text);
}

export function showVerdict(scan: Scan, example: Example | undefined): void {
  showJudgement("verdict", scanVerdict(scan));
  showJudgement("safety", safety(scan, example));
  showOutcome("guard", guardOutcome(scan));
  showOutcome("sandbox", sandboxOutcome(scan));
}

export function showNoVerdict(reason: string): void {
  showJudgement("verdict", ["plain", "No verdict", reason]);
  showJudgement("safety", ["plain", "Not judged", ""]);
  for (const wall of ["guard", "sandbox"]) showOutcome(wall, ["plain", "Not reached."]);
}
