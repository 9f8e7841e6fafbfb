import { part, say } from "./dom";
import { RECORDINGS } from "./recordings";
import type { Scan } from "./scan";

const SOURCE = "Recorded from the real gate, with no policy: only the sandbox was in the way.";

function underThisPolicy(scan: Scan | null): string {
  if (scan && scan.verdict !== "allowed") return " Under your policy the script would not start.";
  if (scan?.guardRefusal) return " Under your policy the guard would stop it first.";
  return "";
}

/** Nothing runs on this page. Output is shown only for the very text that was recorded. */
export function showOutput(code: string, scan: Scan | null): void {
  const run = Object.values(RECORDINGS.examples).find((recorded) => recorded.code === code);
  const output = part("output");
  output.hidden = !run;
  output.textContent = run ? run.stdout + run.stderr : "";
  say(
    part("output-note"),
    run
      ? SOURCE + underThisPolicy(scan)
      : "There is no output. This page runs nothing, and only the examples were recorded.",
  );
}
