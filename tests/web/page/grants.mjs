import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";
import { RECORDINGS } from "./product.mjs";

pageTest("the lesson on grants shows one script's three recorded runs", async (learner) => {
  const { code, url, runs } = RECORDINGS.grants;
  assert.deepEqual(await learner.texts("#grant-script, #grant-url"), [code.trimEnd(), url]);
  assert.deepEqual(await learner.texts(".grant h3"), [
    "No network",
    "A host that is not granted",
    "A host that is granted",
  ]);
  const inOrder = [runs.no_network, runs.not_granted, runs.granted];
  assert.deepEqual(
    await learner.texts(".grant pre"),
    inOrder.flatMap(({ policy, stdout }) => [policy.trimEnd(), stdout.trimEnd()]),
  );

  // The lesson's own words must agree with what the gate and the server saw.
  assert.deepEqual(await learner.texts(".grant .badge"), ["no connection", "refused", "allowed"]);
  assert.deepEqual(
    inOrder.map((run) => run.decisions),
    [[], ["refused"], ["allowed"]],
  );
  assert.deepEqual(await learner.texts(".grant .note"), [
    "The server received nothing.",
    "The server received nothing.",
    "The server received 1 request.",
  ]);
});
