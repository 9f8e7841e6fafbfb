import { execFileSync } from "node:child_process";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const WEB = process.env.IMPORTGATE_TEST_WEB ?? path.join(ROOT, "build/web");
export const MODULE_URL = pathToFileURL(path.join(WEB, "importgate.js")).href;
export const { load, PolicyError } = await import(MODULE_URL);

/** What the native build says of each {code, options}: a report, or {policy_error}. */
export function nativeAnswers(cases) {
  const requests = cases.map(({ code, options }) =>
    typeof code === "string" ? { text: code, options } : { bytes: [...code], options },
  );
  const output = execFileSync(
    path.join(ROOT, ".venv/bin/python"),
    ["-B", fileURLToPath(new URL("native_answers.py", import.meta.url))],
    { input: JSON.stringify(requests), maxBuffer: 1 << 30, timeout: 300_000 },
  );
  return JSON.parse(output);
}
