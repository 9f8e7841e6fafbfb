import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { Gate } from "importgate";

export const program = process.env.IMPORTGATE_TEST_PROGRAM;

export function temporaryFolder(test) {
  const folder = mkdtempSync(join(tmpdir(), "importgate-test-"));
  test.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A private gate, by default on the container tier. */
export function gateFor(test, options = {}) {
  const gate = new Gate({
    minimumIsolation: "container",
    ...(options.url ? {} : { program }),
    ...options,
  });
  test.after(() => gate.close());
  return gate;
}

export function createToken(file) {
  return execFileSync(program, ["token", "create", "test", "--tokens", file], {
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
}

/** Gives the URL of a daemon on loopback. */
export async function serve(test, ...flags) {
  const usual = ["--listen", "127.0.0.1:0", "--min-isolation", "container", "--pool-memory", "0"];
  const daemon = spawn(program, ["serve", ...usual, ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const ended = once(daemon, "exit");
  test.after(() => (daemon.kill(), ended));
  for await (const line of createInterface(daemon.stderr)) {
    if (!line.includes('"ready"')) continue;
    setImmediate(() => daemon.stderr.resume());
    return JSON.parse(line).urls[0];
  }
  throw new Error("the daemon did not start");
}

export async function waitUntil(holds) {
  const deadline = performance.now() + 120_000;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`never true: ${holds}`);
    await sleep(20);
  }
}
