// A report, cut down to what a page can show. The worker does this, so its size costs the page nothing.
import type {
  Decision,
  Effect,
  EffectSite,
  FileReport,
  Finding,
  Verdict,
} from "../module/importgate";
import type { Policy } from "./settings";

const MAX_ROWS = 200;
const MAX_EFFECT_SITES = 50;

/** `from` and `to` count UTF-16 units from the start of the script, as the editor does. */
export type Row = Finding & { from: number; to: number };

export interface Scan {
  verdict: Verdict;
  lines: number;
  /** Over all findings, shown or not, apart from those about syntax. */
  counts: Record<Decision, number>;
  effects: Effect[];
  /** Whether the analyzer could not read the text as code. */
  unreadable: boolean;
  rows: Row[];
  omittedRows: number;
  effectSites: EffectSite[];
}

export interface ScanRequest {
  code: string;
  policy: Policy;
}

export type ScanAnswer =
  { kind: "scan"; scan: Scan } | { kind: "bad-policy" | "failure"; message: string };

export type WorkerMessage = ScanAnswer | { kind: "ready" };

/** Refusals first, then skips: a row that explains the verdict is never the one left out. */
function mostTelling(findings: Finding[]): Finding[] {
  const ranked = (["refused", "skipped", "allowed"] as const).flatMap((decision) =>
    findings.filter((finding) => finding.decision === decision),
  );
  const kept = new Set(ranked.slice(0, MAX_ROWS));
  return findings.filter((finding) => kept.has(finding));
}

function lineStarts(code: string): number[] {
  const starts = [0];
  for (let at = code.indexOf("\n"); at >= 0; at = code.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}

export function summarize(code: string, report: FileReport): Scan {
  const starts = lineStarts(code);
  const offset = (line: number, column: number): number => {
    let at = starts[line - 1] ?? code.length;
    for (let passed = 1; passed < column && at < code.length; passed++) {
      at += (code.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
    }
    return at;
  };

  const counts = { allowed: 0, refused: 0, skipped: 0 };
  for (const { kind, decision } of report.findings) if (kind !== "syntax") counts[decision]++;
  const rows = mostTelling(report.findings).map((finding) => ({
    ...finding,
    from: offset(finding.line, finding.column),
    to: offset(finding.end_line, finding.end_column),
  }));
  return {
    verdict: report.verdict,
    lines: starts.length - (starts.at(-1) === code.length ? 1 : 0),
    counts,
    effects: [...new Set(report.effects.map((site) => site.effect))],
    unreadable: report.findings.some((finding) => finding.kind === "syntax"),
    rows,
    omittedRows: report.findings.length - rows.length,
    effectSites: report.effects.slice(0, MAX_EFFECT_SITES),
  };
}
