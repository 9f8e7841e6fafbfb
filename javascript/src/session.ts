// One sandbox whose Python variables and files persist.
import { posix } from "node:path";

import {
  CELL_OPTIONS,
  expectArgument,
  expectOptions,
  hasLoneSurrogate,
  INPUT_OPTIONS,
  meets,
} from "./arguments.js";
import type { Call } from "./call.js";
import type { Client } from "./client.js";
import type { Endpoint } from "./endpoint.js";
import { SessionEndedError } from "./errors.js";
import { NotRun } from "./failures.js";
import { isAwaitedBy } from "./functions.js";
import type { components } from "./openapi.js";
import { bytesOf, post, type Request, type Settings } from "./request.js";
import { refused } from "./result.js";
import type {
  Abortable,
  CellOptions,
  CommandOptions,
  Content,
  Isolation,
  Listing,
  Result,
  SessionInfo,
} from "./types.js";
import {
  checkLimits,
  demand,
  type Recorded,
  replyVerifier,
  verifiedResult,
  type Verifier,
} from "./verify.js";

type Schemas = components["schemas"];

export const SESSION_ID = /^[0-9a-f]{32}([0-9a-f]{24})?$/;

const ABSENCES: Record<string, readonly [code: string, message: string]> = {
  not_found: ["ENOENT", "no such file or folder"],
  not_regular: ["EINVAL", "not a regular file"],
  not_folder: ["ENOTDIR", "not a folder"],
  unreadable: ["EACCES", "cannot be read"],
  over_limit: ["EFBIG", "too large to be read"],
};

const verifiedDone = replyVerifier((sent: Schemas["Done"]) => sent);
const verifiedListing = replyVerifier((sent: Schemas["Listing"]) => sent);
const verifiedDownload = replyVerifier(
  (
    {
      file,
      missing,
      record,
    }: Omit<Schemas["Transfer"], "missing"> & Pick<Schemas["FileAnswer"], "missing">,
    _request,
    answer,
  ) => {
    demand(answer.status === (missing ? 404 : 200), `it does not fit HTTP ${answer.status}`);
    demand(missing !== null || answer.file?.length === file.size_bytes, "the file's size differs");
    return { content: answer.file ?? Buffer.alloc(0), missing, record };
  },
  [200, 404],
);

/** @internal */
export function readInfo(
  sent: Schemas["SessionAnswer"],
  request: Request,
): Schemas["SessionAnswer"] {
  const { session, record } = sent;
  demand(SESSION_ID.test(session.id) && session.id === record.session, "the session differs");
  checkLimits(request, record);
  const { floor = "container" } = request;
  demand(meets(session.isolation, floor), `its isolation is below '${floor}'`);
  return sent;
}

/** @internal */
export function sessionRequest(id: string, method: Request["method"], route = ""): Request {
  return { method, path: `/v1/sessions/${id}${route}`, session: id };
}

/** @internal Closing the gate neither cancels nor forbids this, or a sandbox would be left behind. */
export async function destroySession(
  client: Client,
  endpoint: Endpoint,
  id: string,
): Promise<void> {
  try {
    await client.demand(
      {},
      (call) => endpoint.ask(sessionRequest(id, "DELETE"), verifiedDone, call),
      true,
    );
  } catch (error) {
    if (!(error instanceof SessionEndedError) && !(client.isClosed && client.isPrivate))
      throw error;
  }
}

export class Session {
  readonly #client: Client;
  readonly #endpoint: Endpoint;
  readonly #functions: Settings["functions"];
  readonly #isOwned: boolean;
  #info: SessionInfo;
  #isClosed = false;

  /** @internal A gate's `session` and `attach` make these. */
  constructor(
    client: Client,
    endpoint: Endpoint,
    info: SessionInfo,
    options: { isOwned: boolean; functions?: Settings["functions"] },
  ) {
    this.#client = client;
    this.#endpoint = endpoint;
    this.#info = info;
    this.#isOwned = options.isOwned;
    this.#functions = { ...options.functions };
  }

  /** The argument for a gate's `attach`. */
  get id(): string {
    return this.#info.id;
  }

  get isolation(): Isolation {
    return this.#info.isolation;
  }

  /** Whether the session's policies allow `runCommand`. */
  get shell(): boolean {
    return this.#info.shell;
  }

  /** The end of the session's lifetime. An idle session ends sooner. */
  get expiresAt(): Date {
    return new Date(this.#info.expires_at);
  }

  /** Scans a cell of Python, then refuses it or runs it, at most once. Only misuse rejects. */
  async run(code: string, options: CellOptions = {}): Promise<Result> {
    expectArgument("code", code);
    expectOptions(options, CELL_OPTIONS);
    return this.#run("cells", { code }, code, {
      ...options,
      functions: { ...this.#functions, ...options.functions },
    });
  }

  /** Runs `sh -c`, which no scan judges. It is refused unless the policy has `shell = true`. */
  async runCommand(command: string, options: CommandOptions = {}): Promise<Result> {
    expectArgument("command", command);
    expectOptions(options, [...INPUT_OPTIONS, "stdin", "cwd", "onOutput"]);
    return this.#run("commands", { command }, command, options);
  }

  /** For a file that cannot be read, the error has a `code` such as "ENOENT". */
  async readFile(path: string, options: Abortable = {}): Promise<Uint8Array> {
    expectOptions(options, ["signal"]);
    const { content, missing } = await this.#demand(
      options,
      () => this.#transfer("GET", path),
      verifiedDownload,
    );
    if (missing) throw absenceError(missing, path);
    return content;
  }

  /** Makes or replaces a file, and the folders above it. */
  async writeFile(
    path: string,
    content: Content,
    options: Abortable & { executable?: boolean } = {},
  ): Promise<void> {
    expectArgument("content", content);
    expectOptions(options, ["executable", "signal"]);
    const query = options.executable ? "?executable=true" : "";
    await this.#demand(
      options,
      () => ({ ...this.#transfer("PUT", path), query, body: bytesOf(content, "the content") }),
      verifiedDone,
    );
  }

  /** The files and folders below a folder, the shallowest first. */
  async listFiles(path = ".", options: Abortable = {}): Promise<Listing> {
    expectArgument("path", path);
    expectOptions(options, ["signal"]);
    const request = {
      ...sessionRequest(this.id, "POST", "/list"),
      body: Buffer.from(JSON.stringify({ path })),
    };
    const { entries, truncated, missing } = await this.#demand(
      options,
      () => request,
      verifiedListing,
    );
    if (missing) throw absenceError(missing === "not_regular" ? "not_folder" : missing, path);
    return { entries, truncated };
  }

  /** Sets how long the session lives from now. */
  async extend(lifetimeSeconds: number, options: Abortable = {}): Promise<void> {
    expectArgument("lifetimeSeconds", lifetimeSeconds);
    expectOptions(options, ["signal"]);
    const request = {
      ...post(`/v1/sessions/${this.id}/extend`, {}, { lifetimeSeconds }),
      session: this.id,
    };
    this.#info = (await this.#demand(options, () => request, replyVerifier(readInfo))).session;
  }

  /** Destroys the sandbox. It may be called again, also after an error. */
  async close(): Promise<void> {
    if (!this.#isClosed) await destroySession(this.#client, this.#endpoint, this.id);
    this.#isClosed = true;
  }

  /** Closes the session, unless it was attached to. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#isOwned) await this.close();
  }

  #run(
    route: string,
    fields: { code?: string; command?: string },
    script: string,
    settings: Settings,
  ): Promise<Result> {
    const request = (): Request => ({
      ...post(`/v1/sessions/${this.id}/${route}`, fields, settings, script),
      session: this.id,
      floor: this.isolation,
    });
    return this.#client.attempt(settings, (call) => this.#ask(request(), verifiedResult, call));
  }

  #demand<Reply extends Recorded>(
    options: Abortable,
    request: () => Request,
    verify: Verifier<Reply>,
  ): Promise<Reply> {
    return this.#client.demand<Reply>(options, (call) => this.#ask(request(), verify, call));
  }

  async #ask<Reply extends Recorded>(
    request: Request,
    verify: Verifier<Reply>,
    call: Call,
  ): Promise<Reply | Result> {
    if (this.#isClosed) {
      return refused(
        { reason: "request", message: "the session has ended: it was closed" },
        { session_ended: true },
      );
    }
    if (isAwaitedBy(this.id)) {
      throw new NotRun(
        "request",
        "a host function cannot use the session whose cell waits for it: use another session, or a run",
      );
    }
    return this.#client.on(this.#endpoint, (endpoint) => endpoint.ask(request, verify, call));
  }

  #transfer(method: "GET" | "PUT", path: string): Request {
    expectArgument("path", path);
    // A proxy would rewrite a URL with `..` or `//`.
    const plain = posix.normalize(path.replace(/^\/workspace(?=\/|$)/, "."));
    if (/^(\.\.?)?(\/|$)/.test(plain) || hasLoneSurrogate(plain)) {
      throw new NotRun("request", `the path '${path}' names no file inside the workspace`);
    }
    const route = `/files/${plain.split("/").map(encodeURIComponent).join("/")}`;
    return { ...sessionRequest(this.id, method, route), isTransfer: true };
  }
}

function absenceError(reason: string, path: string): Error {
  if (reason === "sandbox_stopped") return new SessionEndedError("the session has ended");
  const [code, message] = ABSENCES[reason] ?? ["EIO", reason];
  return Object.assign(new Error(`${code}: ${message}, '${path}'`), { code, path });
}
