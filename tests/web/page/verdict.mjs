import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";
import { native } from "./product.mjs";

const EXPLAINS_GUARD = /checks (each import again|imports) while (the|a) script runs/i;

pageTest("the guard is explained wherever it is first named", async (learner) => {
  assert.match(await learner.text("#guard .about"), EXPLAINS_GUARD);
  const naming = [];
  for (const title of await learner.texts("#examples button")) {
    await learner.press(title);
    const lesson = await learner.text("#example-lesson");
    if (!/guard/i.test(lesson)) continue;
    assert.match(lesson, EXPLAINS_GUARD);
    naming.push(title);
  }
  assert.deepEqual(naming, ["Computed name", "Past every scan"]);
});

pageTest("a script that passes the scan is still stopped by the guard", async (learner) => {
  const walls = () => learner.texts("#verdict-word, #guard-outcome, #sandbox-outcome");
  assert.deepEqual(await walls(), ["Refused", "Not reached.", "Not started."]);
  await learner.press("Ignore one");
  assert.deepEqual(await walls(), [
    "Passes the scan",
    "Would refuse os when line 3 imports it.",
    "Would run the script, and that import would fail.",
  ]);
  assert.match(await learner.text("#output-note"), /the guard would stop it/);
  await learner.choose("mode", "none");
  assert.match(await learner.text("#guard-outcome"), /^Off/);
});

pageTest(
  "the real guard refuses what the page says that it would",
  async (learner) => {
    await learner.startFrom("agent");
    await learner.choose("exec", "ignore");
    for (const [code, refused] of [
      ['__import__("sock" + "et")', true],
      ['exec("import subprocess")', true],
      ['__import__("o" + "s").system', false],
    ]) {
      await learner.paste(code);
      assert.equal(/^Would refuse/.test(await learner.text("#guard-outcome")), refused, code);
      const { status, stderr } = native(["run"], code, await learner.text("#policy-toml"));
      assert.equal(stderr.includes("importgate refused this import"), refused, stderr);
      assert.equal(status === 0, !refused, stderr);
    }
  },
  { chromiumOnly: "the sandbox's runs would only be repeated" },
);

pageTest(
  "a script that cannot be read is never called safe, and is counted",
  async (learner, page) => {
    const counts = () => learner.texts("#found, #refused, #skipped");
    for (const code of ["(".repeat(300), "import os\0", "import math\ndef f(:"]) {
      await learner.paste(code);
      assert.deepEqual(await learner.outcome(), ["Cannot be read", "Not judged", "Unknown"]);
      assert.deepEqual(await counts(), ["1", "1", "0"]);
      assert.equal(await page.locator('#result [data-tone="good"]').count(), 0);
    }
    assert.match(await learner.text("#verdict-reason"), /^Line 2: '\(' was never closed/);
    assert.deepEqual(await learner.rows(), ["2 – syntax refused"]);

    await learner.choose("mode", "none");
    assert.deepEqual(await learner.outcome(), ["Cannot be read", "Unknown", "Unknown"]);
    assert.deepEqual(await counts(), ["1", "0", "1"]);
  },
);

pageTest("the editor, the table and the trace say what they leave out", async (learner) => {
  const notes = () => learner.texts("#editor-note, #rows-note, #trace-note");
  await learner.paste("import math\n".repeat(200) + "open('a')\n".repeat(50));
  assert.deepEqual(await notes(), ["", "", ""]);

  await learner.paste("open('a')\n".repeat(60));
  assert.deepEqual(await notes(), ["", "", "Not replayed: 10 more effects."]);

  await learner.paste("import math\n".repeat(204) + "open('a')\n".repeat(51) + "import os");
  const [editor, table, trace] = await notes();
  assert.match(editor, /^Not marked: 5 more findings\./);
  assert.match(table, /^Not listed: 5 more findings\./);
  assert.equal(trace, "Not replayed: 5 more findings and 1 more effect.");
  assert.match(await learner.text("#verdict-reason"), /^Line 256: os/);
  assert.deepEqual(await learner.outOfView("#editor-note"), []);
});
