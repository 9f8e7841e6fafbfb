/** importgate's analyzer, compiled to WebAssembly. docs/reference/check.md explains the report. */

export type Language = "python" | "javascript";
export type Verdict = "allowed" | "refused" | "invalid";
export type Decision = "allowed" | "refused" | "skipped";

export type FindingKind =
  | "import"
  | "dynamic-import"
  | "computed-import"
  | "attribute"
  | "exec"
  | "introspection"
  | "effect"
  | "shell"
  | "syntax";

export type Effect =
  | "file-read"
  | "file-write"
  | "file-inspect"
  | "process"
  | "network"
  | "environment"
  | "native"
  | "deserialize";

/** Positions count from 1, in code points, not UTF-16 units. The end is one past the last. */
export interface Finding {
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  kind: FindingKind;
  /** The dotted name that was judged, where it is known. */
  name: string | null;
  decision: Decision;
  /** A stable name, explained in docs/reference/rules.md. */
  rule: string;
  message: string;
  /** Only on a refused finding. */
  help?: string;
}

export interface EffectSite {
  line: number;
  effect: Effect;
}

export interface FileReport {
  path: string;
  language: Language;
  verdict: Verdict;
  findings: Finding[];
  effects: EffectSite[];
}

export interface Report {
  version: 1;
  verdict: Verdict;
  policy: { name: string };
  files: [FileReport];
}

export interface CheckOptions {
  /** A built-in's name, TOML or JSON text, or an object of a policy's keys. Default: "standard". */
  policy?: string | object;
  /** Default: "python". */
  language?: Language;
  /** Names the script in the report, and is never opened. Default: "main.py" or "main.js". */
  path?: string;
}

export interface Analyzer {
  /**
   * Scans `code` as a gate does before a run, and runs nothing. A string is already decoded, so a
   * coding line counts only in bytes. Code that cannot be read gets the verdict "invalid".
   *
   * An allowed script is not thereby safe: only a sandbox is a security boundary.
   *
   * @throws {PolicyError} for a bad policy.
   */
  check(code: string | Uint8Array, options?: CheckOptions): Report;
}

/** Its message names the place, the cause and, for a misspelling, the nearest right word. */
export class PolicyError extends Error {
  name: "PolicyError";
}

/** Loads importgate.wasm, which must lie beside this module. */
export function load(): Promise<Analyzer>;
