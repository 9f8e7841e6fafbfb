// What a caller gives, and what comes back. Answers keep the field names of the HTTP API.
import type { components } from "./openapi.js";

type Schemas = components["schemas"];

export type Isolation = Schemas["Isolation"];
export type Language = "python" | "javascript" | "typescript";
export type Report = Schemas["Report"];
export type Finding = Schemas["Finding"];
export type RunRecord = Schemas["Record"];
export type Description = Schemas["Description"];
export type Refusal = NonNullable<Schemas["Result"]["refusal"]>;
export type SessionInfo = Schemas["SessionAnswer"]["session"];
export type Listing = Pick<Schemas["Listing"], "entries" | "truncated">;

/** `false` only if certainly nothing ran. Compare it with `===`, since "unknown" is truthy. */
export type Ran = Schemas["Result"]["ran"];

export type Artifact = Schemas["Artifact"] & { readonly content: Uint8Array };

export interface Result extends Omit<Schemas["Result"], "artifacts" | "record"> {
  artifacts: Artifact[];
  /** Null if the client made this result itself. */
  record: RunRecord | null;
  /** Why the sandbox or the answer was lost. */
  fault: string | null;
}

/** A built-in's name, a file's path, or an object of a policy's keys. */
export type Policy = string | { readonly [key: string]: unknown };

/** A string is sent as UTF-8. */
export type Content = string | Uint8Array;

/** It runs in this process. A Python script's keyword arguments come last, as one object. */
export type HostFunction = (...args: never[]) => unknown;

export interface GateOptions {
  /** One daemon or several. With none, the gate starts a private daemon at its first call. */
  url?: string | readonly string[];
  token?: string;
  /** A private daemon's policy. A remote daemon gets it with each request, and applies its own too. */
  policy?: Policy;
  /** Default: "kernel". */
  minimumIsolation?: Isolation;
  /** Replaces the system's certificate authorities. */
  caFile?: string;
  /** This and the rest are for a private daemon. Default: `importgate` on PATH. */
  program?: string;
  /** The interpreter or venv that scripts get. Default: the system's `python3`. */
  python?: string;
  /** The folder of the packages that JavaScript and TypeScript get. */
  nodeModules?: string;
  /** Files and folders that scripts can read at /data/NAME. */
  mounts?: Readonly<Record<string, string>>;
  /** Further arguments of `importgate serve`, such as `["--timeout", "60"]`. */
  serveArgs?: readonly string[];
}

export interface Abortable {
  signal?: AbortSignal;
}

interface InputOptions extends Abortable {
  /** Files of the workspace to return. */
  artifactPaths?: readonly string[];
  stdin?: Content;
  env?: Readonly<Record<string, string>>;
  timeoutSeconds?: number;
  cpuSeconds?: number;
  /** Gets the output as it is written. If it throws, the sandbox stops and the call rejects. */
  onOutput?: (stream: "stdout" | "stderr", text: string) => unknown;
}

interface SandboxOptions extends Abortable {
  memoryBytes?: number;
  diskBytes?: number;
  /** Can raise the gate's floor, never lower it. */
  minimumIsolation?: Isolation;
  /** Must pass as well as the daemon's. */
  policy?: Policy;
  /** Each is a global of the script. */
  functions?: Readonly<Record<string, HostFunction>>;
}

export interface CommandOptions extends InputOptions {
  /** A folder within the workspace. */
  cwd?: string;
}

export interface CellOptions extends InputOptions, Pick<SandboxOptions, "functions"> {
  /** By their paths in the workspace. */
  files?: Readonly<Record<string, Content>>;
  args?: readonly string[];
}

export interface RunOptions extends CellOptions, SandboxOptions {
  /** Default: "python". */
  language?: Language;
}

export interface BatchOptions extends Omit<RunOptions, "stdin" | "functions" | "onOutput"> {
  stdins: readonly Content[];
}

export type ScanOptions = Pick<RunOptions, "language" | "files" | "policy" | "signal">;

export interface SessionOptions extends SandboxOptions {
  lifetimeSeconds?: number;
  idleSeconds?: number;
}
