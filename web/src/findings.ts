// The table of findings with its counts, and the event trace.
import { counted, element, markCurrent, part, prose, say, scrollWithin } from "./dom";
import { listEffects } from "./effects";
import type { Row, Scan } from "./scan";
import { clockTime, DECISION_TONES, type ScanEvent } from "./timeline";

let tableRows = new Map<Row, HTMLElement>();

function tableRow(row: Row): HTMLElement {
  const decision = element("span", "badge", row.decision);
  decision.dataset.tone = DECISION_TONES[row.decision];
  const reason = element("td", "reason", ...prose(row.message));
  if (row.help) reason.append(element("p", "note", "Help: ", ...prose(row.help)));
  return element(
    "tr",
    "",
    element("td", "line", String(row.line)),
    element("td", "module", row.name === null ? "–" : element("code", "", row.name)),
    element("td", "kind", row.kind),
    element("td", "decision", decision),
    reason,
  );
}

function showCounts(scan: Scan | null): void {
  if (!scan)
    return part("metrics")
      .querySelectorAll("dd")
      .forEach((count) => say(count, "–"));
  const { allowed, refused, skipped } = scan.counts;
  const counts = { found: allowed + refused + skipped, ...scan.counts };
  for (const [id, count] of Object.entries(counts)) say(part(id), count.toLocaleString("en"));

  const prevented = scan.verdict === "allowed" ? "" : " (prevented)";
  const effects = scan.effects.length > 0 ? listEffects(scan.effects) + prevented : "None seen";
  say(part("effects"), scan.unreadable ? "Unknown" : effects);
}

/** Each view that is cut short says by how much. */
function showOmissions(scan: Scan | null): void {
  const findings = scan?.omittedRows ? counted(scan.omittedRows, "more finding") : "";
  const effects = scan?.omittedEffectSites ? counted(scan.omittedEffectSites, "more effect") : "";
  const both = [findings, effects].filter(Boolean).join(" and ");
  const order = "Refusals are the last to be left out.";
  say(part("editor-note"), findings && `Not marked: ${findings}. ${order}`);
  say(part("rows-note"), findings && `Not listed: ${findings}. ${order}`);
  say(part("trace-note"), both && `Not replayed: ${both}.`);
}

export function showFindings(scan: Scan | null): void {
  tableRows = new Map(scan?.rows.map((row) => [row, tableRow(row)]));
  part("rows").replaceChildren(...tableRows.values());
  part("no-rows").hidden = scan?.rows.length !== 0;
  showCounts(scan);
  showOmissions(scan);
}

export function showTrace(events: ScanEvent[]): void {
  const current = events.at(-1);
  const items = events.map((event) => {
    const time = element("span", "when", clockTime(event.second));
    const item = element("li", "", time, element("span", "what", ...prose(event.text)));
    item.dataset.tone = event.tone;
    markCurrent(item, event === current);
    return item;
  });
  const trace = part("trace");
  trace.replaceChildren(...items);
  trace.scrollTop = trace.scrollHeight;
  for (const [row, shown] of tableRows) {
    markCurrent(shown, row === current?.row);
    if (row === current?.row) scrollWithin(part("table"), shown);
  }
  say(part("now"), current?.text ?? "");
}
