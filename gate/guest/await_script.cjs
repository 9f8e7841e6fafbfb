// Node loads this file before it looks for the script.
"use strict";

// Node queues what a full pipe does not take, and drops the queue at process.exit() or an uncaught
// error. So writes block, as on a terminal. Each stream is still made only when it is first used.
for (const name of ["stdout", "stderr"]) {
  const property = Object.getOwnPropertyDescriptor(process, name);
  const makeStream = property.get.bind(process);
  let stream;
  Object.defineProperty(process, name, {
    ...property,
    get() {
      if (stream === undefined) {
        stream = makeStream();
        // A worker's streams, and files, have no handle.
        stream._handle?.setBlocking?.(true);
      }
      return stream;
    },
  });
}

// Tells the supervisor that Node is up. Only then does the supervisor write the script, and answer.
const handshake = process.env.IMPORTGATE_HANDSHAKE_FD;
// Node 18 loads this file in the thread of an import hook too.
if (handshake !== undefined && require("node:worker_threads").isMainThread) {
  delete process.env.IMPORTGATE_HANDSHAKE_FD;
  const fs = require("node:fs");
  const fd = Number(handshake);
  fs.writeSync(fd, "!");
  const answer = Buffer.alloc(1);
  if (fs.readSync(fd, answer, 0, 1, null) !== 1) process.exit(1);
  // The script's standard input, arguments, variables and host functions.
  for (const setting of answer.toString() === "+" ? fs.readFileSync(fd, "utf8").split("\0") : []) {
    const equals = setting.indexOf("=");
    if (setting.startsWith("i")) {
      fs.closeSync(0);
      // The lowest free descriptor.
      if (fs.openSync(setting.slice(1), "r") !== 0) process.exit(1);
      fs.unlinkSync(setting.slice(1));
    }
    if (setting.startsWith("a")) process.argv.push(setting.slice(1));
    if (setting.startsWith("v")) process.env[setting.slice(1, equals)] = setting.slice(equals + 1);
    if (setting.startsWith("f")) require("./host_functions.cjs").define(setting.slice(1));
  }
  fs.closeSync(fd);
  const [major, minor] = process.versions.node.split(".").map(Number);
  const detectsModules = major >= 24 || (major >= 20 && minor >= 20);
  if (!detectsModules) require("./module_format.cjs").detectModuleIn(process.argv[1]);
}
