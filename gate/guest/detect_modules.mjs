// Runs a `.js` file that is not valid CommonJS as an ES module, as a current Node does by itself.
// Node 18 never does, and 20.19 misses an `await` in parentheses.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { isCommonJs } from "./module_format.cjs";

export async function load(url, context, next) {
  if (!/^file:\/\/\/workspace\/.*\.js$/.test(url)) return next(url, context);
  const source = readFileSync(fileURLToPath(url), "utf8");
  return isCommonJs(source) ? next(url, context) : { format: "module", source, shortCircuit: true };
}
