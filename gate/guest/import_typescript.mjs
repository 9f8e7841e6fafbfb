// Does for `import` what require_typescript.cjs does for `require`.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";

import { isCommonJs } from "./module_format.cjs";
// Some versions run these hooks in a thread, without the files that Node was told to require.
import "./require_typescript.cjs";

const WORKSPACE = "file:///workspace/";

export async function resolve(specifier, context, next) {
  if (!/^\.\.?(\/|$)/.test(specifier) || !context.parentURL?.startsWith(WORKSPACE)) {
    return next(specifier, context);
  }
  const path = createRequire(context.parentURL).resolve(specifier);
  return { url: pathToFileURL(path).href, shortCircuit: true };
}

export async function load(url, context, next) {
  if (!url.startsWith(WORKSPACE) || !/\.([cm]?ts|js|json)$/.test(url)) return next(url, context);
  const source = readFileSync(fileURLToPath(url), "utf8");
  // TypeScript imports JSON without an attribute, as a CommonJS module is.
  if (url.endsWith(".json")) {
    const attributes = context.importAttributes ?? context.importAssertions;
    if (attributes?.type) return next(url, context);
    const value = `JSON.parse(${JSON.stringify(source.replace(/^\uFEFF/, ""))})`;
    return { format: "module", source: `export default ${value};`, shortCircuit: true };
  }
  if (url.endsWith(".cts") || (!url.endsWith(".mts") && isCommonJs(source))) {
    return { format: "commonjs", shortCircuit: true };
  }
  return { format: "module", source, shortCircuit: true };
}
