// A report, cut down to what a page can show. The worker does this, so its size costs the page nothing.
import type {
  Analyzer,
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
const BYTE_ORDER_MARK = "\ufeff";

/** `from` and `to` count UTF-16 units from the start of the script, as the editor does. */
export type Row = Finding & { from: number; to: number };

export interface Scan {
  verdict: Verdict;
  /** False in the mode `none`, which also turns the guard off. */
  listsApply: boolean;
  /** Over all findings, shown or not. */
  counts: Record<Decision, number>;
  effects: Effect[];
  /** Why the analyzer could not read the text as code. */
  unreadable: Finding | undefined;
  /** An import that passed the scan unjudged, and that the guard would refuse. */
  guardRefusal: Finding | undefined;
  rows: Row[];
  omittedRows: number;
  effectSites: EffectSite[];
  omittedEffectSites: number;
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

/** The analyzer counts columns from after a byte order mark, which the editor keeps. */
function lineStarts(code: string): number[] {
  const starts = [code.startsWith(BYTE_ORDER_MARK) ? 1 : 0];
  for (let at = code.indexOf("\n"); at >= 0; at = code.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}

function placed(findings: Finding[], code: string): Row[] {
  const starts = lineStarts(code);
  const offset = (line: number, column: number): number => {
    let at = starts[line - 1] ?? code.length;
    for (let passed = 1; passed < column && at < code.length; passed++) {
      at += (code.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
    }
    return at;
  };
  return findings.map((finding) => ({
    ...finding,
    from: offset(finding.line, finding.column),
    to: offset(finding.end_line, finding.end_column),
  }));
}

/** The guard judges imports by the lists. It never sees an attribute. */
function isRefusedImport({ kind, name, rule, decision }: Finding): boolean {
  return (
    decision === "refused" &&
    name !== null &&
    kind.endsWith("import") &&
    ["not-allowlisted", "denylisted"].includes(rule)
  );
}

export function scanWith(analyzer: Analyzer, { code, policy }: ScanRequest): Scan {
  const check = (changes: Policy = {}): FileReport =>
    analyzer.check(code, { policy: { ...policy, ...changes } }).files[0];
  const { verdict, findings, effects } = check();
  const counts = { allowed: 0, refused: 0, skipped: 0 };
  for (const { decision } of findings) counts[decision]++;

  // A second scan, which skips nothing, shows what the guard would meet as the script runs.
  const listsApply = policy.mode !== "none";
  const leftToGuard = listsApply && verdict === "allowed" && counts.skipped > 0;
  const resolved = leftToGuard ? check({ computed: "resolve", exec: "resolve" }).findings : [];

  const rows = placed(mostTelling(findings), code);
  return {
    verdict,
    listsApply,
    counts,
    effects: [...new Set(effects.map((site) => site.effect))],
    unreadable: findings.find((finding) => finding.kind === "syntax"),
    guardRefusal: resolved.find(isRefusedImport),
    rows,
    omittedRows: findings.length - rows.length,
    effectSites: effects.slice(0, MAX_EFFECT_SITES),
    omittedEffectSites: Math.max(0, effects.length - MAX_EFFECT_SITES),
  };
}
