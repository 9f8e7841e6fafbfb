// The built page, its recordings, and the native program that the page is compared with.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const WEB = process.env.IMPORTGATE_TEST_WEB ?? join(ROOT, "build/web");
const PROGRAM = process.env.IMPORTGATE_TEST_PROGRAM ?? join(ROOT, "build/bin/importgate");
export const RECORDINGS = JSON.parse(
  readFileSync(join(ROOT, "web/recordings/recordings.json"), "utf8"),
);

/** Gives `code` to a command of the native program, under the policy in this TOML text. */
export function native([command, ...options], code, policy) {
  const folder = mkdtempSync(join(tmpdir(), "importgate-page-"));
  try {
    writeFileSync(join(folder, "importgate.toml"), policy);
    const done = spawnSync(PROGRAM, [command, "-", "--policy", "importgate.toml", ...options], {
      cwd: folder,
      input: code,
      encoding: "utf8",
    });
    assert.ifError(done.error);
    return done;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The native program's findings, in the form of `Learner.rows`. */
export function nativeRows(code, policy) {
  const { stdout, stderr } = native(["check", "--no-cache", "--format", "json"], code, policy);
  assert.equal(stderr, "");
  return JSON.parse(stdout).files[0].findings.map(
    ({ line, name, kind, decision }) => `${line} ${name ?? "–"} ${kind} ${decision}`,
  );
}
