// The table of findings, and the event trace.
import { counted, element, markCurrent, part, prose, say } from "./dom";
import type { Row, Scan } from "./scan";
import { clockTime, DECISION_TONES, type ScanEvent } from "./timeline";

let tableRows = new Map<Row, HTMLElement>();

function tableRow(row: Row): HTMLElement {
  const decision = element("span", "badge", row.decision);
  decision.dataset.tone = DECISION_TONES[row.decision];
  return element(
    "tr",
    "",
    element("td", "line", String(row.line)),
    element("td", "module", row.name === null ? "–" : element("code", "", row.name)),
    element("td", "kind", row.kind),
    element("td", "decision", decision),
    element("td", "reason", ...prose(row.message)),
  );
}

function footnote(scan: Scan | null): string {
  if (!scan) return "";
  if (scan.rows.length === 0) return "The scan found no import.";
  if (scan.omittedRows === 0) return "";
  return `${counted(scan.omittedRows, "more row")} not shown. Refusals are the last to be left out.`;
}

export function showTable(scan: Scan | null): void {
  tableRows = new Map(scan?.rows.map((row) => [row, tableRow(row)]));
  part("rows").replaceChildren(...tableRows.values());
  say(part("rows-note"), footnote(scan));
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
  for (const [row, shown] of tableRows) markCurrent(shown, row === current?.row);
  say(part("now"), current?.text ?? "");
}
