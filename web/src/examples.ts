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
    "The scan reads the whole script before any of it runs. One refused import refuses it all, " +
    "so not even line 1 is run. Allow `os`, and only the sandbox is left: there the file is absent.",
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
      "Whoever wrote the denylist thought of `os`, and forgot that `pathlib` reads files too. " +
      "In the sandbox the script finds a made-up `/etc/passwd`, not the host's.",
    trials: { "Use the denylist": { mode: "denylist" }, "Use the allowlist": {} },
  },
  {
    id: "computed",
    title: "Computed name",
    code: computed,
    lesson:
      "Line 3 builds the name from pieces. Ignore it, and the scan lets the script look at its " +
      "working directory. Under either list the guard would stop it, by judging the import as it " +
      "happens. The output below was recorded with no policy, and so with no guard.",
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
      "A new name hides nothing. The scan parses the script, so it judges `os.path`, whatever " +
      "the script goes on to call it.",
    trials: { "Use the denylist": { mode: "denylist" }, "Use the allowlist": {} },
  },
  {
    id: "arithmetic",
    title: "Arithmetic",
    code: arithmetic,
    lesson:
      "Ordinary work passes untouched. This is the only example that is safe with no policy at all.",
    trials: { "Use no policy": { mode: "none" } },
    known: "harmless",
  },
  {
    id: "unseen",
    title: "Past every scan",
    code: unseen,
    lesson:
      "This script imports only `json`, then walks from there to `open` by names that exist only " +
      "as it runs. The guard sees no import either. Only the sandbox stops it: the file is not there.",
    trials: { "Allow only json": { allow: "json" }, "Use the denylist": { mode: "denylist" } },
    known: "reads-unseen",
  },
];

/** The example with exactly this text. After any edit there is none. */
export function exampleOf(code: string): Example | undefined {
  return EXAMPLES.find((example) => example.code === code);
}
