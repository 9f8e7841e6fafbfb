// A simulation of one rule: a run needs a tier that is at least as strong as the floor.
import { part, radios, say } from "./dom";

const WEAKEST_FIRST = ["none", "container", "kernel", "vm"];

function show(): void {
  const floor = radios("floor").value;
  const tier = radios("tier").value;
  const meets = WEAKEST_FIRST.indexOf(tier) >= WEAKEST_FIRST.indexOf(floor);
  const shortfall =
    tier === "none"
      ? "This daemon has no sandbox, and nothing ever runs without one."
      : `The \`${tier}\` tier is below a floor of \`${floor}\`. The gate never settles for less.`;
  part("floor-result").dataset.tone = meets ? "good" : "bad";
  say(part("floor-word"), meets ? "Runs" : "Refused");
  say(
    part("floor-reason"),
    meets ? `The \`${tier}\` tier meets a floor of \`${floor}\`.` : shortfall,
  );
}

export function startFloorPicker(): void {
  part("floor").addEventListener("input", show);
  show();
}
