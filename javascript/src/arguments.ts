// Checks a caller's options, which plain JavaScript gives with no compiler to check them.
import type { Content, HostFunction, Isolation } from "./types.js";

/** Weakest first. */
export const ISOLATIONS: readonly Isolation[] = ["container", "kernel", "vm"];
export const FUNCTION_NAME = /^(?!__)[A-Za-z_]\w{0,127}$/;

type Kind = readonly [description: string, test: (value: unknown) => boolean];

const isText = (value: unknown): value is string => typeof value === "string";
const isFunction = (value: unknown): value is HostFunction => typeof value === "function";
const isContent = (value: unknown): value is Content =>
  isText(value) || value instanceof Uint8Array;

/** A Map or a Promise has no keys of its own, and would pass for an empty object. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** Node 18 lacks `isWellFormed`, and `make test` runs this client on the system's Node. */
export function hasLoneSurrogate(text: string): boolean {
  return /\p{Surrogate}/u.test(text);
}

const listOf = ([name, test]: Kind): Kind => [
  `an array, with ${name} in each place`,
  (value) => Array.isArray(value) && Array.from(value).every(test),
];
const objectOf = ([name, test]: Kind): Kind => [
  `a plain object, with ${name} for each key`,
  (value) => isPlainObject(value) && Object.values(value).every(test),
];

const text: Kind = ["a string", isText];
const content: Kind = ["a string or a Uint8Array", isContent];
const callback: Kind = ["a function", isFunction];
const seconds: Kind = ["a number above 0", (value) => Number.isFinite(value) && Number(value) > 0];
const bytes: Kind = [
  "a whole number above 0",
  (value) => Number.isInteger(value) && seconds[1](value),
];

const KINDS = {
  args: listOf(text),
  artifactPaths: listOf(text),
  caFile: text,
  code: text,
  command: text,
  content,
  cpuSeconds: seconds,
  cwd: text,
  diskBytes: bytes,
  env: objectOf(text),
  executable: ["true or false", (value) => typeof value === "boolean"],
  files: objectOf(content),
  functions: [
    "a plain object of functions, named by ASCII letters, digits and _, with no digit or __ first",
    (value) =>
      objectOf(callback)[1](value) &&
      Object.keys(value as object).every((name) => FUNCTION_NAME.test(name)),
  ],
  idleSeconds: seconds,
  language: text,
  lifetimeSeconds: seconds,
  memoryBytes: bytes,
  minimumIsolation: [
    `one of ${ISOLATIONS.join(", ")}`,
    (value) => ISOLATIONS.includes(value as Isolation),
  ],
  mounts: objectOf(text),
  nodeModules: text,
  onOutput: callback,
  onResult: callback,
  path: text,
  policy: ["a name, a path or a plain object", (value) => isText(value) || isPlainObject(value)],
  program: text,
  python: text,
  serveArgs: listOf(text),
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
  stdin: content,
  stdins: listOf(content),
  timeoutSeconds: seconds,
  token: text,
  tools: objectOf(["a tool", isPlainObject]),
  url: ["a string, or an array of them", (value) => isText(value) || listOf(text)[1](value)],
} satisfies Record<string, Kind>;

type Name = keyof typeof KINDS;

export const INPUT_OPTIONS = [
  "artifactPaths",
  "env",
  "timeoutSeconds",
  "cpuSeconds",
  "signal",
] as const;
export const SANDBOX_OPTIONS = ["memoryBytes", "diskBytes", "minimumIsolation", "policy"] as const;
export const CELL_OPTIONS = [
  ...INPUT_OPTIONS,
  "files",
  "args",
  "stdin",
  "functions",
  "onOutput",
] as const;

export function expectArgument(name: Name, value: unknown): void {
  const [description, test] = KINDS[name];
  if (!test(value)) throw new TypeError(`${name} must be ${description}`);
}

/** A misspelt `policy` or limit must not mean the default one. */
export function expectOptions(options: unknown, known: readonly Name[]): void {
  if (!isPlainObject(options)) throw new TypeError("options must be a plain object");
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name as Name)) {
      throw new TypeError(`unknown option '${name}': there are ${known.join(", ")}`);
    }
    if (value !== undefined) expectArgument(name as Name, value);
  }
}

export function meets(isolation: Isolation | null, floor: Isolation): boolean {
  return ISOLATIONS.indexOf(isolation as Isolation) >= ISOLATIONS.indexOf(floor);
}
