// The gate has taken the types out of a run's TypeScript, so Node only has to find the files. It must
// try the same ones as the scan, in the same order: see analyzer/javascript/specifiers.cc.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");

function load(module, path) {
  module._compile(fs.readFileSync(path, "utf8"), path, "commonjs");
}

// Of the extensions, `require` tries only those that it can list.
Module._extensions[".ts"] = load;
for (const extension of [".cts", ".mts"]) {
  Object.defineProperty(Module._extensions, extension, { value: load, enumerable: false });
}

// TypeScript names its files by what they compile to.
const resolve = Module._resolveFilename;
Module._resolveFilename = function (specifier, ...rest) {
  try {
    return resolve.call(this, specifier, ...rest);
  } catch (error) {
    if (!/^\.\.?\/.*\.[cm]?js$/.test(specifier)) throw error;
    try {
      return resolve.call(this, specifier.replace(/js$/, "ts"), ...rest);
    } catch {
      throw error;
    }
  }
};

// The flag that loads import_typescript.mjs is ours, so its warning is no news for the script.
const emitWarning = process.emitWarning;
process.emitWarning = function (warning, ...rest) {
  if (!/experimental-loader|ESM Loaders/.test(warning)) emitWarning.call(this, warning, ...rest);
};
