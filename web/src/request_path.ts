import { button, element, part, radios, say } from "./dom";
import { HOPS, RECORDINGS, type Hop, type Scenario } from "./recordings";

const LABELS: Record<Hop, [name: string, role: string]> = {
  model: ["Model", "writes the call"],
  framework: ["Framework", "checks its arguments"],
  adapter: ["Adapter", "makes a request"],
  client: ["Client", "sends the request"],
  daemon: ["Daemon", "checks the request"],
  scan: ["Scan", "judges the imports"],
  sandbox: ["Sandbox", "runs the code"],
};

const MARKS = {
  passed: { text: "passed", tone: null },
  unreached: { text: "not reached", tone: null },
  stopped: { text: "stopped here", tone: "bad" },
  unknown: { text: "may have run", tone: "warn" },
};

const STAGING =
  "The floor refusal asks for the tier `vm`, the timeout has a limit of one second, and a relay " +
  "drops the lost answer.";

function stateOf(hop: Hop, scenario: Scenario): keyof typeof MARKS {
  if (hop === "sandbox" && scenario.ran === "unknown") return "unknown";
  if (hop === scenario.stopped_at) return "stopped";
  return scenario.hops_passed.includes(hop) ? "passed" : "unreached";
}

function hopItem(hop: Hop, scenario: Scenario): HTMLElement {
  const [name, role] = LABELS[hop];
  const state = stateOf(hop, scenario);
  const { text, tone } = MARKS[state];
  const item = element(
    "li",
    "hop",
    element("span", "dot"),
    element("span", "name", name),
    element("span", "role", role),
    element("span", tone ? "badge" : "unseen", text),
  );
  item.dataset.state = state;
  if (tone) item.dataset.tone = tone;
  return item;
}

function summary({ ran, stopped_at }: Scenario): string {
  if (ran === "unknown") {
    return "No answer came back, so the caller cannot know whether the code ran. It is not sent again.";
  }
  const stop = HOPS.find((hop) => hop === stopped_at);
  if (!stop) return "The code ran to its end, or to its own error, and the answer came back.";
  const stopper = `the ${LABELS[stop][0].toLowerCase()}`;
  return ran
    ? `The code ran until ${stopper} stopped it.`
    : `The request stopped at ${stopper}. Nothing ran.`;
}

/** Nested fields are flattened, so that a script or a traceback is shown with its own line ends. */
function fields(value: unknown, path: string[] = []): HTMLElement[] {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([key, inner]) => fields(inner, [...path, key]));
  }
  return [element("dt", "", path.join(".") || "text"), element("dd", "", String(value))];
}

export function startRequestPath(): void {
  const chips = new Map<string, HTMLElement>();
  let chosen = "success";

  function show(): void {
    const scenario = RECORDINGS.scenarios[radios("framework").value]?.[chosen];
    if (!scenario) throw new Error(`there is no recording of ${chosen}`);
    for (const [name, chip] of chips) chip.setAttribute("aria-pressed", String(name === chosen));
    part("hops").replaceChildren(...HOPS.map((hop) => hopItem(hop, scenario)));
    say(part("path-summary"), summary(scenario));
    part("request").replaceChildren(...fields(scenario.request));
    part("answer").replaceChildren(...fields(scenario.answer));
  }

  for (const [name, { title }] of Object.entries(RECORDINGS.scenarios.adk ?? {})) {
    const chip = button("chip", title, () => {
      chosen = name;
      show();
    });
    chips.set(name, chip);
  }
  part("scenarios").append(...chips.values());
  part("path").addEventListener("input", show);
  say(part("recorded-with"), `Recorded with ${RECORDINGS.recorded_with}. ${STAGING}`);
  show();
}
