import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";

pageTest("HTML in a script or a list stays text", async (learner, page) => {
  const html = "<img id=made src=x onerror=alert(1)>";
  await learner.paste(`__import__("${html}")\n`);
  assert.ok((await learner.text("#rows")).includes(html));
  assert.ok((await learner.text("#trace")).includes(html));
  assert.ok((await learner.text("#verdict-reason")).includes(html));
  await learner.press("My drafts");
  assert.ok((await learner.text("#draft-list")).includes(html));
  assert.equal(await page.locator("#made").count(), 0);
  await learner.press("Close");

  await learner.list("Denied modules", html);
  await learner.choose("mode", "denylist");
  assert.ok((await learner.text("#policy-error")).includes(html));
  assert.equal(await page.locator("#made").count(), 0);
  assert.deepEqual(await learner.outcome(), ["No verdict", "Not judged", "–"]);
  assert.doesNotMatch(await learner.text("#policy-error"), /inline/);
  assert.ok(await page.locator("#export").isDisabled());

  await learner.list("Denied modules", "os");
  assert.equal(await learner.text("#policy-error"), "");
});

pageTest("marks stay in place after a byte order mark and astral characters", async (learner) => {
  for (const start of ["\ufeff", 'x = "🐍🐍"; ', '\ufeffx = "🐍\u2028"; ', "\f"]) {
    await learner.paste(`${start}import os\r\nimport json`);
    assert.deepEqual(await learner.texts(".finding"), ["os", "json"], JSON.stringify(start));
  }
});

pageTest("an empty script gets a verdict", async (learner, page) => {
  await learner.keys("Control+a", "Delete");
  assert.deepEqual(await learner.outcome(), ["Passes the scan", "Not proven", "None seen"]);
  assert.ok(await page.getByText("The scan found no import.").isVisible());
});

pageTest("a huge paste is cut down to what explains its verdict", async (learner, page) => {
  await learner.paste("import math\n".repeat(20_000) + "import os\n");
  assert.equal(await learner.text("#found"), "20,001");
  const rows = await learner.rows();
  assert.deepEqual([rows.length, rows.at(-1)], [200, "20001 os import refused"]);
  assert.match(await learner.text("#rows-note"), /19,801 more findings/);
  await learner.press("Copy link");
  assert.match(await learner.text("#share-note"), /too long/);
  assert.equal(new URL(page.url()).hash, "");

  for (const [example, tooMuch] of [
    ["Alias", "\n".repeat(300_000)],
    ["pathlib", "a".repeat(9 << 20)],
  ]) {
    await learner.press(example);
    const code = await learner.code();
    assert.equal(await learner.text("#editor-error"), "");
    await learner.paste(tooMuch);
    assert.match(await learner.text("#editor-error"), /the script is unchanged/);
    assert.equal(await learner.code(), code);
  }
});

pageTest(
  "the page answers during a long scan, and ends it when it is superseded",
  async (learner, page) => {
    // The click comes in the same task as the request, so the scan cannot have been answered.
    await page.evaluate(() => {
      const send = Worker.prototype.postMessage;
      Worker.prototype.postMessage = function (request) {
        send.call(this, request);
        if (request.code.length > 1e6)
          queueMicrotask(() => document.querySelectorAll("#examples button")[3].click());
      };
    });
    const ended = page.workers()[0].waitForEvent("close");
    await learner.paste("x = [1, 2, 3] + f(y)\n".repeat(200_000));
    await ended;
    assert.deepEqual(await learner.rows(), ["1 os.path import refused"]);
  },
  { chromiumOnly: "Playwright is not told of a worker's end over BiDi" },
);

pageTest(
  "an analyzer that cannot be loaded is reported, and tried again",
  async (learner, page) => {
    await page.context().route("**/importgate.wasm", (route) => route.fulfill({ status: 404 }));
    await learner.open();
    assert.equal(await learner.text("#verdict-word"), "No verdict");
    assert.match(await learner.text("#verdict-reason"), /404/);
    await page.context().unrouteAll();
    await learner.press("Alias");
    assert.equal(await learner.text("#verdict-word"), "Refused");
  },
  { chromiumOnly: "Playwright cannot answer a worker's request over BiDi" },
);
