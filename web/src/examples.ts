import alias from "../examples/alias.py";
import arithmetic from "../examples/arithmetic.py";
import computed from "../examples/computed.py";
import fileRead from "../examples/file_read.py";
import pathlibRead from "../examples/pathlib_read.py";
import unseen from "../examples/unseen.py";
import type { Settings } from "./settings";

export interface Example {
  /** The name of its file and of its recording. */
  id: string;
  title: string;
  code: string;
  lesson: string;
  /** Each sets these controls, and puts the others back as they opened. */
  trials: Record<string, Partial<Settings>>;
  /** What we know as its authors, and no scan could say. */
  known?: "harmless" | "reads-unseen";
}

export const FIRST_EXAMPLE: Example = {
  id: "file_read",
  title: "File read",
  code: fileRead,
  lesson:
    "The scan reads the whole script before any of it runs. One refused import refuses the " +
    "script, so not even line 1 runs. Allow `os`, and only the sandbox keeps the file out of reach.",
  trials: {
    "Allow os": { allow: "math, statistics, json, os" },
    "Use the denylist": { mode: "denylist" },
  },
};

export const EXAMPLES: Example[] = [
  FIRST_EXAMPLE,
  {
    id: "pathlib_read",
    title: "pathlib",
    code: pathlibRead,
    lesson:
      "The author of the denylist thought of `os`, but forgot that `pathlib` reads files too. " +
      "In the sandbox, the script finds a made-up `/etc/passwd` instead of yours.",
    trials: { "Use the denylist": { mode: "denylist" }, "Use the allowlist": {} },
  },
  {
    id: "computed",
    title: "Computed name",
    code: computed,
    lesson:
      "Line 3 builds a module's name from pieces. If the scan ignores such names, the script passes. " +
      "It then meets the guard, which checks each import again while the script runs.",
    trials: {
      "Ignore it": { computed: "ignore" },
      "Resolve it": { computed: "resolve" },
      "Reject it": {},
    },
  },
  {
    id: "alias",
    title: "Alias",
    code: alias,
    lesson:
      "Renaming an import hides nothing. The scan parses the script, so it judges `os.path` " +
      "whatever the script calls it.",
    trials: { "Use the denylist": { mode: "denylist" }, "Use the allowlist": {} },
  },
  {
    id: "arithmetic",
    title: "Arithmetic",
    code: arithmetic,
    lesson:
      "Ordinary work passes untouched. This is the only example that would be safe with no policy " +
      "and no sandbox.",
    trials: { "Use no policy": { mode: "none" } },
    known: "harmless",
  },
  {
    id: "unseen",
    title: "Past every scan",
    code: unseen,
    lesson:
      "This script imports only `json`, then reaches `open` through names that it reads from data. " +
      "The guard, which checks imports while a script runs, has no import to refuse. Only the " +
      "sandbox keeps the file out of reach.",
    trials: { "Allow only json": { allow: "json" }, "Use the denylist": { mode: "denylist" } },
    known: "reads-unseen",
  },
];

/** The example with exactly this text. After any edit there is none. */
export function exampleOf(code: string): Example | undefined {
  return EXAMPLES.find((example) => example.code === code);
}
