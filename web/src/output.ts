import { part, say } from "./dom";
import { RECORDINGS } from "./recordings";

/** Nothing runs on this page. Output is shown only for the very text that was recorded. */
export function showOutput(code: string, refused: boolean): void {
  const run = Object.values(RECORDINGS.examples).find((recorded) => recorded.code === code);
  const output = part("output");
  output.hidden = !run;
  output.textContent = run ? run.stdout + run.stderr : "";
  if (!run) {
    say(
      part("output-note"),
      "No output: only the examples were recorded, and this page runs nothing.",
    );
    return;
  }
  const source = "Recorded from the real gate: the script ran in its sandbox, with no policy.";
  say(part("output-note"), refused ? `${source} Under your policy it would not start.` : source);
}
