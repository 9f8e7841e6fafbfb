import type { Tone } from "./dom";
import { EFFECT_NAMES } from "./effects";
import type { Row, Scan } from "./scan";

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
  const what = row.kind === "syntax" ? "the code cannot be read" : `${subject} is ${row.decision}`;
  return {
    tone: DECISION_TONES[row.decision],
    text: `Line ${row.line}: ${what}.`,
    line: row.line,
    row,
  };
}

/**
 * The report in order of line, spread evenly over the replay. The real scan has no such pace.
 * The first event always has a line, so that Play lights one at once.
 */
export function timeline(scan: Scan): ScanEvent[] {
  const effects = scan.effectSites.map(({ line, effect }): Untimed => ({
    tone: "warn",
    text: `Line ${line} has a likely effect: ${EFFECT_NAMES[effect]}.`,
    line,
  }));
  const events = [...scan.rows.map(findingEvent), ...effects];
  events.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  if (events.length === 0) {
    events.push({ tone: "plain", text: "The scan finds nothing to judge.", line: 1 });
  }
  events.push(
    scan.verdict === "allowed"
      ? { tone: "accent", text: "The script passes, and goes on to the sandbox." }
      : { tone: "bad", text: "The script is refused, so no sandbox starts." },
  );
  return events.map((event, index) => ({
    ...event,
    second: (index * REPLAY_SECONDS) / (events.length - 1),
  }));
}

export function clockTime(second: number): string {
  const whole = Math.floor(second);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
