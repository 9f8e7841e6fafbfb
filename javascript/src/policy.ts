// Turns a `policy` option into what a daemon or the analyzer takes.
import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";

import { PolicyError } from "./errors.js";
import { causeOf } from "./failures.js";
import type { Policy } from "./types.js";

const BUILT_IN = ["agent", "calculator", "data-science", "denylist", "lint", "none", "standard"];
const MOST_TEXT_BYTES = 64 << 10;

/** A built-in's name, an absolute path, or a copy that the caller's later changes do not reach. */
export function fixedPolicy(policy: Policy): Policy {
  if (typeof policy !== "string") {
    try {
      return JSON.parse(JSON.stringify(policy, rejectNonData)) as Policy;
    } catch (error) {
      throw new PolicyError(`the policy is not JSON data: ${causeOf(error)}`);
    }
  }
  if (BUILT_IN.includes(policy)) return policy;
  if (statSync(policy, { throwIfNoEntry: false })?.isFile()) return resolve(policy);
  throw new PolicyError(`'${policy}' is not a file or a built-in policy (${BUILT_IN.join(", ")})`);
}

/** As `fixedPolicy`, but a file goes as its text. */
export function inlinePolicy(policy: Policy): Policy {
  const path = fixedPolicy(policy);
  if (typeof path !== "string" || BUILT_IN.includes(path)) return path;
  try {
    if (basename(path) === "pyproject.toml") throw new Error("give the policy a file of its own");
    if (statSync(path).size > MOST_TEXT_BYTES) throw new Error("it is over 64 KiB");
    // Without a line feed, an empty file or a lone comment would be taken for a name.
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)) + "\n";
  } catch (error) {
    throw new PolicyError(`cannot read '${path}': ${causeOf(error)}`);
  }
}

// JSON would write a Set of denied names as {}, and leave a function out.
function rejectNonData(key: string, value: unknown): unknown {
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (["Object", "Array", "String", "Number", "Boolean", "Null", "Undefined"].includes(kind))
    return value;
  throw new Error(`'${key}' is a ${kind}`);
}
