// The lesson on network grants: one recorded script under three policies.
import { counted, element, part, prose, type Tone } from "./dom";
import { RECORDINGS, type GrantRun } from "./recordings";

interface Case {
  title: string;
  outcome: string;
  tone: Tone;
  lesson: string;
}

const CASES: Record<keyof typeof RECORDINGS.grants.runs, Case> = {
  no_network: {
    title: "No network",
    outcome: "no connection",
    tone: "plain",
    lesson:
      "The policy has no `[network]` table, so the sandbox has no connection to anything " +
      "outside it. Every sandbox starts like this.",
  },
  not_granted: {
    title: "A host that is not granted",
    outcome: "refused",
    tone: "bad",
    lesson:
      "The policy grants another host. The request goes to the gate's proxy, which refuses it " +
      "and says what is granted.",
  },
  granted: {
    title: "A host that is granted",
    outcome: "allowed",
    tone: "good",
    lesson:
      "The policy grants this host and port, so the proxy passes the request on. The address " +
      "is not public, so `private` must list it too.",
  },
};

function card({ title, outcome, tone, lesson }: Case, run: GrantRun): HTMLElement {
  const badge = element("span", "badge", outcome);
  const labelled = (label: string, text: string) =>
    element("div", "", element("p", "eyebrow", label), element("pre", "", text.trimEnd()));
  const received = run.requests_received ? counted(run.requests_received, "request") : "nothing";
  const made = element(
    "article",
    "card grant",
    element("header", "", element("h3", "", title), badge),
    element("p", "", ...prose(lesson)),
    labelled("The policy", run.policy),
    labelled("The script printed", run.stdout),
    element("p", "note", `The server received ${received}.`),
  );
  badge.dataset.tone = tone;
  return made;
}

export function showGrants(): void {
  const { code, url, runs } = RECORDINGS.grants;
  part("grant-script").textContent = code.trimEnd();
  part("grant-url").textContent = url;
  const names = Object.keys(CASES) as (keyof typeof CASES)[];
  part("grant-cases").append(...names.map((name) => card(CASES[name], runs[name])));
}
