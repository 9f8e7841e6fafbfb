import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";
import { RECORDINGS } from "./product.mjs";

const LISTS = ["allowlist", "denylist"];
const TITLES = {
  file_read: "File read",
  pathlib_read: "pathlib",
  computed: "Computed name",
  alias: "Alias",
  arithmetic: "Arithmetic",
  unseen: "Past every scan",
};

pageTest("the file read opens first, and is safe until os is allowed", async (learner) => {
  const { mode, allow, deny, computed, exec } = await learner.settings();
  assert.deepEqual(
    [mode, allow, computed, exec],
    ["allowlist", "math, statistics, json", "reject", "reject"],
  );
  assert.ok(deny.split(", ").includes("os") && !deny.includes("pathlib"));
  assert.match(await learner.code(), /^import math\nimport os\n.*\/etc\/hostname/s);

  for (const list of LISTS) {
    await learner.choose("mode", list);
    assert.deepEqual(await learner.rows(), ["1 math import allowed", "2 os import refused"]);
    assert.deepEqual(await learner.outcome(), ["Refused", "Safe", "file read (prevented)"]);
  }
  assert.deepEqual(await learner.texts("#found, #allowed, #refused, #skipped"), [
    "2",
    "1",
    "1",
    "0",
  ]);
  assert.deepEqual(await learner.texts(".finding.allowed"), ["math"]);
  assert.deepEqual(await learner.texts(".finding.refused"), ["os"]);

  // Only the chosen mode's list applies, though each now names os.
  await learner.list("Allowed modules", "math, os, os.open");
  assert.equal(await learner.text("#safety-word"), "Safe");
  await learner.choose("mode", "allowlist");
  assert.deepEqual(await learner.outcome(), ["Passes the scan", "Unsafe", "file read"]);
});

pageTest("pathlib gets past the denylist, and an alias past neither list", async (learner) => {
  await learner.press("pathlib");
  assert.deepEqual(await learner.rows(), ["1 pathlib.Path import refused"]);
  assert.equal(await learner.text("#safety-word"), "Safe");
  await learner.choose("mode", "denylist");
  assert.deepEqual(await learner.outcome(), ["Passes the scan", "Unsafe", "file read"]);

  await learner.press("Alias");
  for (const list of LISTS) {
    await learner.choose("mode", list);
    assert.deepEqual(await learner.rows(), ["1 os.path import refused"]);
    assert.equal(await learner.text("#safety-word"), "Safe");
  }
});

pageTest("a computed name is rejected, ignored or resolved", async (learner) => {
  await learner.press("Computed name");
  for (const list of LISTS) {
    await learner.choose("mode", list);
    await learner.choose("computed", "reject");
    assert.equal((await learner.rows())[1], "3 os computed-import refused");
    assert.match((await learner.texts("td.reason"))[1], /is computed/);

    await learner.choose("computed", "ignore");
    assert.deepEqual(await learner.outcome(), ["Passes the scan", "Unsafe", "file inspection"]);
    assert.equal(await learner.text("#skipped"), "1");

    await learner.choose("computed", "resolve");
    assert.equal((await learner.rows())[1], "3 os computed-import refused");
    assert.match((await learner.texts("td.reason"))[1], /^os is .*(allow|den)/);
  }
});

pageTest(
  "with no policy only the arithmetic is safe, and output is as recorded",
  async (learner) => {
    await learner.choose("mode", "none");
    assert.deepEqual(Object.keys(RECORDINGS.examples).sort(), Object.keys(TITLES).sort());
    for (const [id, title] of Object.entries(TITLES)) {
      await learner.press(title);
      const { code, stdout, stderr } = RECORDINGS.examples[id];
      assert.equal(await learner.code(), code);
      assert.equal(await learner.text("#safety-word"), id === "arithmetic" ? "Safe" : "Unsafe");
      assert.equal(await learner.text("#output"), stdout + stderr);
      assert.match(await learner.text("#output-note"), /^Recorded from the real gate/);
    }
    await learner.press("Arithmetic");
    assert.equal(await learner.text("#output"), "6\n");
  },
);

pageTest("the last example passes every scan, and is never called safe", async (learner) => {
  await learner.press("Past every scan");
  for (const list of LISTS) {
    await learner.choose("mode", list);
    assert.deepEqual(await learner.outcome(), ["Passes the scan", "Unsafe", "None seen"]);
  }
  assert.match(await learner.text("#output"), /FileNotFoundError.*\/etc\/hostname/);

  await learner.keys("Control+End", "#");
  assert.equal(await learner.text("#safety-word"), "Not proven");
  assert.match(await learner.text("#safety-reason"), /can hide one/);
  assert.equal(await learner.text("#output"), "");
});

pageTest("lessons set the controls, and Undo brings a script back", async (learner) => {
  await learner.press("Allow os");
  assert.equal(await learner.text("#safety-word"), "Unsafe");
  await learner.press("See one leak");
  assert.equal((await learner.settings()).mode, "denylist");
  assert.deepEqual(await learner.rows(), ["1 pathlib.Path import allowed"]);
  await learner.press("Ignore one");
  assert.equal((await learner.rows())[1], "3 os computed-import skipped");

  await learner.press("Look inside one");
  assert.ok((await learner.rows()).includes("1 os import refused"));
  await learner.choose("exec", "reject");
  assert.deepEqual(await learner.rows(), ["1 – exec refused"]);
  await learner.choose("exec", "ignore");
  assert.equal(await learner.text("#verdict-word"), "Passes the scan");
  await learner.paste("exec(input())");
  assert.equal(await learner.text("#safety-word"), "Unknown");

  await learner.press("Alias");
  await learner.keys("Control+z");
  assert.equal(await learner.code(), "exec(input())");
});
