// Node loads this before it looks for the script. It tells the supervisor that we are up; only
// then does the supervisor write the script, and answer.
"use strict";

const handshake = process.env.IMPORTGATE_HANDSHAKE_FD;
if (handshake !== undefined) {
  delete process.env.IMPORTGATE_HANDSHAKE_FD;
  const fs = require("node:fs");
  const fd = Number(handshake);
  fs.writeSync(fd, "!");
  if (fs.readSync(fd, Buffer.alloc(1), 0, 1, null) !== 1) process.exit(1);
  fs.closeSync(fd);
}
