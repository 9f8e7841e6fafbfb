// What a model is told: the terms beforehand, and a result afterwards, both in bounded text.
import type { Description, Result } from "./types.js";

// Azure OpenAI takes 1,024 characters in a tool's description.
const MOST_DESCRIPTION_CHARACTERS = 1023;
// Of each stream or message. A model's context is far smaller than the output limit.
const MOST_CHARACTERS = 16_000;
const LIST_ROOM = 1500;
const PURPOSE =
  "Runs a script in a fresh sandbox. Nothing persists between calls. Print what you need to see.";
const ENDINGS: Partial<Record<Result["status"], string>> = {
  completed: "The code ran to its end.",
  timed_out: "The code was stopped: it ran out of time.",
  out_of_memory: "The code was stopped: it ran out of memory.",
};

export interface Terms {
  files: readonly string[];
  functions: readonly string[];
  timeoutSeconds?: number;
  memoryBytes?: number;
  /** The gate sends one, which must pass as well as the daemon's. */
  hasSecondPolicy: boolean;
}

/** Its lists are all shortened until the whole fits. */
export function termsText(description: Description, terms: Terms): string {
  const { limits, network = [], mounts = [] } = description;
  const seconds = terms.timeoutSeconds ?? limits.timeout_ms / 1000;
  const mebibytes = Math.floor((terms.memoryBytes ?? limits.memory_bytes) / 2 ** 20);
  for (let room = MOST_DESCRIPTION_CHARACTERS; ; room = Math.floor(room * 0.9)) {
    const line = (title: string, names: readonly string[]): string[] =>
      names.length > 0 ? [`${title}: ${listed(names, room)}.`] : [];
    const text = [
      PURPOSE,
      `Limits: ${seconds} s, ${mebibytes} MiB of memory. Nothing can be installed. ` +
        "Imports are checked first, and a refusal says what to change.",
      ...(network.length > 0 ? line("HTTP(S) reaches at most", network) : ["No network."]),
      ...line("It can call the functions that `code` describes", terms.functions),
      ...line(
        "Read-only",
        mounts.map((mount) => mount.path),
      ),
      ...line("In the working folder", terms.files),
      ...description.languages.map((language) => languageTerms(language, description, room)),
      ...(terms.hasSecondPolicy ? ["A second policy may refuse more."] : []),
    ].join("\n");
    if (text.length <= MOST_DESCRIPTION_CHARACTERS || room === 0) return text;
  }
}

function languageTerms(
  { name, version, packages }: Description["languages"][number],
  { policy }: Description,
  room: number,
): string {
  const { mode, allow, deny } = policy.lists[name];
  const title =
    name === "python" ? `Python ${version}` : `JavaScript and TypeScript (Node ${version})`;
  // Whole modules tell a model more than their members do.
  const brief = (entries: string[]): string => {
    const isPart = (entry: string): number => Number(/\w[./]/.test(entry));
    return listed(
      entries.toSorted((left, right) => isPart(left) - isPart(right)),
      room,
    );
  };
  if (mode === "allowlist" && !allow.includes("*"))
    return `${title} may import only: ${brief(allow) || "nothing"}.`;
  const rule = mode === "none" || deny.length === 0 ? "anything" : `anything but: ${brief(deny)}`;
  const names = packages.map((each) => each.name);
  return `${title} may import ${rule}.${names.length > 0 ? ` Installed: ${listed(names, room)}.` : ""}`;
}

/** The gate's verdict comes before any of the script's output. */
export function resultText(result: Result): string {
  if (result.refusal)
    return `Refused (${result.refusal.reason}); nothing ran.\n${shortened(result.refusal.message)}`;
  const failure =
    result.signal === null
      ? `failed with exit code ${result.exit_code}`
      : `was killed by signal ${result.signal}`;
  const returned = new Set(result.artifacts.map((file) => file.path));
  const lists = {
    "Files returned": [...returned],
    "Files not returned": result.missing_artifacts.map((file) => `${file.path} (${file.reason})`),
    "Files that are gone now (to get one, run again with it in artifact_paths)": (
      result.changed_files ?? []
    )
      .map((file) => file.path)
      .filter((path) => !returned.has(path)),
    "Network requests that did not get through": (result.record?.network ?? [])
      .filter((use) => use.decision !== "allowed")
      .map((use) => `${use.host}:${use.port} (${use.reason ?? use.decision})`),
  };
  const shown = (result.displays ?? []).map(
    (display) =>
      display["text/markdown"] ?? display["text/plain"] ?? `[${Object.keys(display).join(", ")}]`,
  );
  const texts = [
    ["stdout", result.stdout, result.stdout_truncated],
    ["stderr", result.stderr, result.stderr_truncated],
    ["displayed", shown.join("\n"), result.displays_truncated],
  ] as const;
  const details = [
    ...Object.entries(lists).flatMap(([title, names]) =>
      names.length > 0 ? [`${title}: ${listed(names, LIST_ROOM)}`] : [],
    ),
    ...texts.flatMap(([title, text, isCut]) =>
      text
        ? [`${title}${isCut ? " (truncated)" : ""}:\n${shortened(text).replace(/\n$/, "")}`]
        : [],
    ),
  ];
  return [
    ENDINGS[result.status] ?? `The code ran and ${failure}.`,
    ...(details.length > 0 ? details : ["It printed nothing."]),
  ].join("\n");
}

// Keeps both ends, since an error or a total comes last.
function shortened(text: string): string {
  if (text.length <= MOST_CHARACTERS) return text;
  const half = MOST_CHARACTERS / 2;
  return `${text.slice(0, half)}\n[${text.length - 2 * half} characters left out]\n${text.slice(-half)}`.toWellFormed();
}

function listed(names: readonly string[], room: number): string {
  let left = room;
  const kept = names.filter((name) => (left -= name.length + ", ".length) >= 0);
  const rest = names.length - kept.length;
  if (rest === 0) return kept.join(", ");
  return kept.length > 0 ? `${kept.join(", ")} and ${rest} more` : `${rest} not named here`;
}
