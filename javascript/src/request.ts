// A request as it is sent. No I/O.
import { hasLoneSurrogate } from "./arguments.js";
import { sha256 } from "./digest.js";
import { NotRun } from "./failures.js";
import type { components } from "./openapi.js";
import type { CommandOptions, Content, Isolation, RunOptions, SessionOptions } from "./types.js";

type Schemas = components["schemas"];
type Fields = Partial<
  Schemas["Request"] &
    Schemas["BatchRequest"] &
    Schemas["SessionRequest"] &
    Schemas["CommandRequest"]
>;
/** `policy` and `minimumIsolation` are the call's, combined with the gate's. */
export type Settings = RunOptions & CommandOptions & SessionOptions;

/** The bytes for one route, and what the record of their answer must say. */
export interface Request {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  query?: string;
  body?: Uint8Array;
  script?: { sha256: string; bytes: number };
  /** Set if the daemon's languages and tiers decide whether it can take the request. */
  language?: string;
  /** Set exactly if the request runs code, or opens a session. */
  floor?: Isolation;
  limits?: Partial<Schemas["Limits"]> & { session_lifetime_ms?: number };
  /** Of the files and standard input. */
  inputBytes?: number;
  session?: string;
  batchSize?: number;
  /** A file goes out as the body, or comes back as it. */
  isTransfer?: boolean;
}

export const DESCRIBE: Request = { method: "GET", path: "/v1/describe" };
export const MOST_INPUT_BYTES = 64 << 20;
export const LARGE_INPUT_ADVICE = "Use a mount, which takes any size, or a session's writeFile";

export function isSentOnce(request: Request): boolean {
  return request.floor !== undefined || request.session !== undefined;
}

/** `script` is the code or the command, which `fields` hold under the route's own key. */
export function post(
  path: string,
  fields: Fields,
  settings: Settings = {},
  script?: string,
): Request {
  const { stdin, files = {}, functions = {} } = settings;
  const inputBytes = sizeOf([stdin ?? "", ...Object.values(files)]);
  // Before anything is encoded, since a string cannot hold much more.
  if (inputBytes > MOST_INPUT_BYTES) {
    const size = `the inputs' size in bytes, ${inputBytes}, is above the maximum of ${MOST_INPUT_BYTES}`;
    throw new NotRun("request", `${size}. ${LARGE_INPUT_ADVICE}`);
  }
  if (hasLoneSurrogate(script ?? "")) throw notText("invalid", "the code");
  const limits = {
    timeout_ms: milliseconds(settings.timeoutSeconds),
    cpu_ms: milliseconds(settings.cpuSeconds),
    memory_bytes: settings.memoryBytes,
    disk_bytes: settings.diskBytes,
    session_lifetime_ms: milliseconds(settings.lifetimeSeconds),
  };
  const body: Fields = {
    ...fields,
    files: unlessEmpty(
      Object.entries(files).map(([name, content]) => ({
        path: name,
        content_base64: base64(content, `the file '${name}'`),
      })),
    ),
    stdin_base64: stdin === undefined ? undefined : base64(stdin, "stdin"),
    args: settings.args && [...settings.args],
    env: settings.env,
    cwd: settings.cwd,
    artifact_paths: settings.artifactPaths && [...settings.artifactPaths],
    functions: unlessEmpty(Object.keys(functions)),
    timeout_seconds: inSeconds(limits.timeout_ms),
    cpu_seconds: inSeconds(limits.cpu_ms),
    lifetime_seconds: inSeconds(limits.session_lifetime_ms),
    idle_seconds: settings.idleSeconds,
    memory_bytes: limits.memory_bytes,
    disk_bytes: limits.disk_bytes,
    minimum_isolation: settings.minimumIsolation,
    policy: settings.policy,
  };
  return {
    method: "POST",
    path,
    body: Buffer.from(JSON.stringify(body)),
    script:
      script === undefined
        ? undefined
        : { sha256: sha256(script), bytes: Buffer.byteLength(script) },
    floor: settings.minimumIsolation,
    limits,
    inputBytes,
  };
}

/** For /v1/runs, /v1/check and /v1/batches. */
export function scriptRequest(
  path: string,
  code: string,
  settings: Settings,
  fields: Fields = {},
): Request {
  const { language = "python" } = settings;
  return { ...post(path, { code, language, ...fields }, settings, code), language };
}

export function sizeOf(contents: readonly Content[]): number {
  return contents.reduce((sum, content) => sum + Buffer.byteLength(content), 0);
}

export function bytesOf(content: Content, what: string): Buffer {
  if (typeof content !== "string")
    return Buffer.from(content.buffer, content.byteOffset, content.byteLength);
  if (hasLoneSurrogate(content)) throw notText("request", what);
  return Buffer.from(content);
}

export function base64(content: Content, what: string): string {
  return bytesOf(content, what).toString("base64");
}

// Encoding would put another character in its place.
function notText(reason: "invalid" | "request", what: string): NotRun {
  return new NotRun(reason, `${what} is not text: it holds a lone surrogate`);
}

function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

// Rounded here, so that the record's limit can be compared with the request's.
function milliseconds(seconds?: number): number | undefined {
  return seconds && Math.max(1, Math.round(Math.min(seconds, 1e12) * 1000));
}

function inSeconds(count?: number): number | undefined {
  return count && count / 1000;
}
