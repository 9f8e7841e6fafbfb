import { counted } from "./dom";
import type { Row, Scan } from "./scan";
import { EFFECT_NAMES, type Tone } from "./verdict";

export const REPLAY_SECONDS = 60;

export const DECISION_TONES = { allowed: "good", refused: "bad", skipped: "warn" } as const;

export interface ScanEvent {
  second: number;
  tone: Tone;
  text: string;
  line?: number;
  row?: Row;
}

type Untimed = Omit<ScanEvent, "second">;

function findingEvent(row: Row): Untimed {
  const subject = row.name === null ? row.kind : `\`${row.name}\``;
  const text = `Line ${row.line}: ${subject} is ${row.decision}.`;
  return { tone: DECISION_TONES[row.decision], text, line: row.line, row };
}

/** The report in order of line, spread evenly over the replay. The real scan has no such pace. */
export function timeline(scan: Scan): ScanEvent[] {
  const effects = scan.effectSites.map(({ line, effect }): Untimed => ({
    tone: "warn",
    text: `Line ${line}: a likely effect, ${EFFECT_NAMES[effect]}.`,
    line,
  }));
  const events: Untimed[] = [
    { tone: "plain", text: `The scan reads ${counted(scan.lines, "line")}, and runs nothing.` },
    ...[...scan.rows.map(findingEvent), ...effects].sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
    scan.verdict === "allowed"
      ? { tone: "good", text: "The script is allowed, and would go on to the sandbox." }
      : { tone: "bad", text: "The script is refused, and no sandbox gets it." },
  ];
  return events.map((event, index) => ({
    ...event,
    second: (index * REPLAY_SECONDS) / (events.length - 1),
  }));
}

export function clockTime(second: number): string {
  const whole = Math.floor(second);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
