import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";

// The clock stands still unless a test moves it. The opening example has four events, 20 s apart.
const STILL = { fakeClock: true };

function pass(page, seconds) {
  return page.clock.fastForward(seconds * 1000);
}

/** The clock, the number of events in the trace, and the lit line if there is one. */
async function shown(learner) {
  return [
    await learner.text("#clock"),
    (await learner.texts("#trace li")).length,
    ...(await learner.texts(".cm-line.lit")),
  ];
}

pageTest(
  "the replay lights a line at once, and pauses, steps, restarts and seeks",
  async (learner, page) => {
    assert.deepEqual(await shown(learner), ["1:00", 4]);
    await learner.press("Play");
    assert.deepEqual(await shown(learner), ["0:00", 1, "import math"]);
    await pass(page, 16);
    await learner.press("Pause");
    await pass(page, 30);
    assert.deepEqual(await shown(learner), ["0:16", 1, "import math"]);

    await learner.press("Step");
    assert.deepEqual(await shown(learner), ["0:20", 2, "import os"]);
    assert.equal(await learner.text("tr[aria-current] .module"), "os");
    assert.equal(await learner.text("#now"), "Line 2: os is refused.");

    await page.getByRole("slider", { name: "Time" }).fill("46");
    assert.match((await shown(learner))[2], /hostname/);
    await learner.press("Restart");
    assert.deepEqual(await shown(learner), ["0:00", 1, "import math"]);

    await page.getByLabel("Speed").selectOption("4");
    await learner.press("Play");
    await pass(page, 8);
    assert.deepEqual(await shown(learner), ["0:32", 2, "import os"]);
    await pass(page, 8);
    assert.deepEqual(await shown(learner), ["1:00", 4]);

    // It stopped by itself. Another script ends a replay too.
    await learner.press("Play");
    await learner.press("Arithmetic");
    assert.deepEqual(await shown(learner), ["1:00", 2]);
    assert.equal(await learner.text("#play-label"), "Play");
  },
  STILL,
);

pageTest(
  "an edit ends the replay at once, before the next scan",
  async (learner, page) => {
    for (const edit of [
      () => learner.editor.press("Enter"),
      () => page.getByLabel("Allowed modules").fill("os"),
      () => learner.startPaste("total = 1"),
    ]) {
      await learner.press("Play");
      assert.equal((await learner.texts(".cm-line.lit, tr[aria-current]")).length, 2);
      await edit();
      assert.deepEqual(await learner.texts(".cm-line.lit, tr[aria-current], #trace li"), []);
      assert.equal(await learner.text("#now"), "");
      for (const name of ["Play", "Step"]) assert.ok(await learner.button(name).isDisabled());
      await pass(page, 1);
      await learner.scanned();
    }
    await learner.press("Play");
    assert.deepEqual(await shown(learner), ["0:00", 1, "total = 1"]);
  },
  STILL,
);

pageTest(
  "the clock holds while the slider is held",
  async (learner, page) => {
    await learner.press("Play");
    await page.getByRole("slider", { name: "Time" }).hover();
    await page.mouse.down();
    const held = await learner.text("#clock");
    await pass(page, 10);
    assert.equal(await learner.text("#clock"), held);
    await page.mouse.up();
    await pass(page, 5);
    assert.equal(await learner.text("#clock"), `0:${Number(held.slice(2)) + 5}`);
  },
  STILL,
);

pageTest(
  "stepping through a long table scrolls its row into view, and not the page",
  async (learner, page) => {
    await learner.paste("import math\n".repeat(60));
    const rowIsInTable = () =>
      page.$eval("tr[aria-current]", (row) => {
        const frame = document.getElementById("table").getBoundingClientRect();
        const { top, bottom } = row.getBoundingClientRect();
        return top >= frame.top && bottom <= frame.bottom;
      });
    for (const second of [49, 2]) {
      await page.getByRole("slider", { name: "Time" }).fill(String(second));
      // A locator's click may scroll the page itself.
      const { x, y, width, height } = await learner.button("Step").boundingBox();
      await page.mouse.click(x + width / 2, y + height / 2);
      assert.equal(await learner.text("tr[aria-current] .line"), String(second + 2));
      assert.ok(await rowIsInTable());
      assert.equal(await page.evaluate(() => scrollY), 0);
    }
  },
);
