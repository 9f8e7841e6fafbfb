// Tells CommonJS from an ES module, where a file's name does not.
"use strict";

const { readFileSync } = require("node:fs");
const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const { compileFunction } = require("node:vm");

function isCommonJs(source) {
  try {
    compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"]);
    return true;
  } catch {
    return false;
  }
}

// A hook starts a thread, so only a script that needs detect_modules.mjs gets it.
function detectModuleIn(script) {
  if (!script.endsWith(".js") || !Module.register) return;
  if (isCommonJs(readFileSync(script, "utf8"))) return;
  Module.register("./detect_modules.mjs", pathToFileURL(__filename));
  Module.runMain = () => {
    // Node's status for a top-level `await` that never ends.
    let status = 13;
    process.on("beforeExit", () => (process.exitCode ??= status));
    import(pathToFileURL(script)).then(() => (status = undefined));
  };
}

module.exports = { detectModuleIn, isCommonJs };
