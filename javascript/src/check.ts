// The scan, in process, by the analyzer's WebAssembly module.
import { expectArgument, expectOptions } from "./arguments.js";
import { PolicyError } from "./errors.js";
import { inlinePolicy } from "./policy.js";
import type { Content, Language, Policy, Report } from "./types.js";

export interface CheckOptions {
  /** Default: "standard". */
  policy?: Policy;
  /** Default: "python". */
  language?: Language;
  /** Names the script in the report, and is never opened. */
  path?: string;
}

// As in web/module/importgate.d.ts.
interface Analyzer {
  check(code: Content, options: CheckOptions): Report;
}

const EXTENSIONS = { python: ".py", javascript: ".js", typescript: ".ts" };
let analyzer: Promise<Analyzer> | undefined;

async function loadAnalyzer(): Promise<Analyzer> {
  // @ts-expect-error: `make npm` puts it beside the compiled files.
  const { load } = (await import("./analyzer/importgate.js")) as { load(): Promise<Analyzer> };
  return load();
}

/**
 * Scans `code` as a gate does before a run, and runs nothing. It needs no daemon. Code that cannot
 * be read gets the verdict "invalid", and a bad policy rejects with a PolicyError.
 *
 * An allowed script is not thereby safe: only a sandbox is a security boundary.
 */
export async function check(code: Content, options: CheckOptions = {}): Promise<Report> {
  expectArgument("content", code);
  expectOptions(options, ["policy", "language", "path"]);
  const { language = "python" } = options;
  if (!Object.hasOwn(EXTENSIONS, language)) {
    throw new TypeError(`language must be one of ${Object.keys(EXTENSIONS).join(", ")}`);
  }
  let { path = `main${EXTENSIONS[language]}` } = options;
  // The analyzer tells TypeScript from JavaScript by the name.
  if (language === "typescript" && !/\.([cm]?ts|tsx)$/.test(path)) path += ".ts";
  const policy = inlinePolicy(options.policy ?? "standard");
  const loaded = await (analyzer ??= loadAnalyzer());
  try {
    return loaded.check(code, {
      policy,
      path,
      language: language === "python" ? language : "javascript",
    });
  } catch (error) {
    if (!(error instanceof Error) || error.name !== "PolicyError") throw error;
    // The analyzer got only the file's text.
    const source = typeof options.policy === "string" ? options.policy : "inline";
    throw new PolicyError(error.message.replace(/^inline(?=:)/, () => source));
  }
}
