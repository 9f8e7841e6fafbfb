// A daemon of the caller's own: started on demand, and gone when the caller is.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { type Address, unixAddress } from "./address.js";
import type { Daemon } from "./endpoint.js";
import { causeOf, NotRun } from "./failures.js";
import { fixedPolicy } from "./policy.js";
import type { GateOptions, Isolation, Policy } from "./types.js";

// The only caller is this process: it prefers waiting to refusal, and sets its own limits.
const DEFAULTS = {
  "--queue": "1024",
  "--queue-wait": "3600",
  "--max-body": "1G",
  "--max-memory": "1T",
  "--max-disk": "1T",
  "--max-sessions": "1024",
  "--max-session-lifetime": "86400",
};
const START_MS = 180_000;
const STOP_MS = 10_000;
// Leaves room for our folder and socket within sockaddr_un's 108 bytes.
const LONGEST_PARENT_BYTES = 70;

/** A name without a slash is looked for on PATH. */
const located = (program: string): string => (program.includes("/") ? resolve(program) : program);

function flagsOf(
  { python, nodeModules, mounts = {}, serveArgs = [] }: GateOptions,
  floor: Isolation,
): string[] {
  const isGiven = (flag: string): boolean => serveArgs.some((word) => word.split("=")[0] === flag);
  const badName = Object.keys(mounts).find((name) => name.includes("="));
  if (badName !== undefined)
    throw new TypeError(`'${badName}' cannot name a mount: use a plain file name`);
  return [
    `--min-isolation=${floor}`,
    ...Object.entries(DEFAULTS).flatMap((pair) => (isGiven(pair[0]) ? [] : pair)),
    ...(python === undefined ? [] : [`--python=${existsSync(python) ? resolve(python) : python}`]),
    ...(nodeModules === undefined ? [] : [`--node-modules=${resolve(nodeModules)}`]),
    ...Object.entries(mounts).map(([name, path]) => `--mount=${name}=${path && resolve(path)}`),
    ...serveArgs,
  ];
}

export class PrivateDaemon implements Daemon {
  readonly name = "the private daemon";
  readonly #program: string;
  readonly #flags: string[];
  readonly #policy: Policy | undefined;
  #process: DaemonProcess | undefined;
  #isClosed = false;

  constructor(options: GateOptions, floor: Isolation) {
    this.#program = located(options.program ?? "importgate");
    this.#flags = flagsOf(options, floor);
    this.#policy = options.policy === undefined ? undefined : fixedPolicy(options.policy);
  }

  async address(signal: AbortSignal): Promise<Address> {
    signal.throwIfAborted();
    if (this.#isClosed) throw new NotRun("environment", "the gate is closed");
    if (process.platform !== "linux") {
      throw new NotRun(
        "isolation",
        "sandboxes need Linux: give Gate the `url` of an `importgate serve` there",
      );
    }
    const started = new AbortController();
    try {
      if (!this.#process?.isUsable)
        this.#process = new DaemonProcess(this.#program, this.#flags, this.#policy);
      const { ready, address } = this.#process;
      await Promise.race([ready, once(signal, "abort", started)]);
      signal.throwIfAborted();
      return address;
    } catch (error) {
      signal.throwIfAborted();
      throw new NotRun("environment", `the private daemon did not start: ${causeOf(error)}`);
    } finally {
      started.abort();
    }
  }

  noteUnreachable(address: Address, error: unknown): boolean {
    // The daemon is dying, or a cleaner of temporary files took its socket.
    const isGone = ["ECONNREFUSED", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "");
    if (isGone && this.#process?.address === address) void this.#process.stop();
    return isGone;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#process?.stop();
  }
}

/** One process of the daemon, with its socket in a folder that only this user can enter. */
class DaemonProcess {
  readonly address: Address;
  readonly ready: Promise<void>;
  isUsable = true;
  readonly #child: ChildProcess;
  /** Gives why it ended. */
  readonly #ended: Promise<string>;

  constructor(program: string, flags: readonly string[], policy: Policy | undefined) {
    const parent =
      Buffer.byteLength(resolve(tmpdir())) > LONGEST_PARENT_BYTES ? "/tmp" : resolve(tmpdir());
    const folder = mkdtempSync(join(parent, "importgate-"));
    const [logPath, policyPath] = [join(folder, "log"), join(folder, "policy.json")];
    this.address = unixAddress(join(folder, "gate.sock"));
    const command = [
      "serve",
      "--listen",
      this.address.url,
      "--private-to",
      String(process.pid),
      ...flags,
    ];
    if (typeof policy === "object") writeFileSync(policyPath, JSON.stringify(policy));
    if (policy !== undefined)
      command.push("--policy", typeof policy === "object" ? policyPath : policy);

    // A pipe would fill while this process is busy.
    const log = openSync(logPath, "w");
    // Detached from the terminal's process group, and so from its Ctrl-C.
    this.#child = spawn(program, command, { stdio: ["ignore", "pipe", log], detached: true });
    closeSync(log);
    this.#ended = once(this.#child, "exit")
      .then(
        ([status, signal]) => lastLineOf(logPath) || `it ended with ${String(signal ?? status)}`,
      )
      .catch(
        (error: unknown) =>
          `cannot run '${program}' (${causeOf(error)}): install importgate, or name it in \`program\``,
      )
      .finally(() => {
        this.isUsable = false;
        rmSync(folder, { recursive: true, force: true });
      });
    // The daemon removes the folder only if it is empty.
    this.ready = this.#awaitReady().then(() =>
      [logPath, policyPath].forEach((path) => rmSync(path, { force: true })),
    );
  }

  async #awaitReady(): Promise<void> {
    const output = this.#child.stdout as Socket;
    const timer = setTimeout(() => void this.stop(), START_MS);
    const fault = await Promise.race([once(output, "data").then(() => undefined), this.#ended]);
    clearTimeout(timer);
    if (fault !== undefined) throw new Error(fault);
    // A program that forgets to close its gate still exits, and the daemon follows it.
    output.unref();
    if (this.isUsable) this.#child.unref();
  }

  async stop(): Promise<void> {
    if (this.isUsable) this.#child.kill("SIGTERM");
    this.isUsable = false;
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), STOP_MS);
    this.#child.ref();
    await this.#ended;
    clearTimeout(timer);
  }
}

function lastLineOf(path: string): string {
  const lines = existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n") : [];
  return lines.at(-1)?.replace(/^importgate: /, "") ?? "";
}
