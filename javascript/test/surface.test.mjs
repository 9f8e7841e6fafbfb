// What programs may rely on. A later release may add names, and may remove none.
import assert from "node:assert/strict";
import test from "node:test";

import * as main from "importgate";
import * as ai from "importgate/ai";

import { gateFor } from "./support.mjs";

const membersOf = (object) =>
  Object.getOwnPropertyNames(Object.getPrototypeOf(object)).slice(1).sort().join(" ");

test("the package exports these names, and no others", async (t) => {
  assert.equal(Object.keys(main).join(" "), "Gate GateError PolicyError SessionEndedError check");
  assert.equal(Object.keys(ai).join(" "), "codeTool");
  assert.deepEqual(Object.getOwnPropertyNames(main.Gate), [
    "length",
    "name",
    "prototype",
    "fromEnv",
  ]);
  const gate = gateFor(t);
  assert.equal(membersOf(gate), "attach check close describe run runEach session sessions");
  assert.equal(
    membersOf(await gate.session()),
    "close expiresAt extend id isolation listFiles readFile run runCommand shell writeFile",
  );
});
