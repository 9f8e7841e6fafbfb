import assert from "node:assert/strict";
import { pageTest } from "./browser.mjs";

// The opening example has five events, 15 seconds apart.
pageTest(
  "the replay plays, pauses, steps, restarts and seeks",
  async (learner, page) => {
    await page.clock.pauseAt(3_600_000);
    const pass = (seconds) => page.clock.fastForward(seconds * 1000);
    const shown = async () => [
      await learner.text("#clock"),
      await page.locator("#trace li").count(),
      ...(await learner.texts(".cm-line.lit")),
    ];
    assert.deepEqual(await shown(), ["1:00", 5]);

    await learner.press("Play");
    assert.deepEqual(await shown(), ["0:00", 1]);
    await pass(16);
    assert.deepEqual(await shown(), ["0:16", 2, "import math"]);
    await learner.press("Pause");
    await pass(30);
    assert.deepEqual(await shown(), ["0:16", 2, "import math"]);

    await learner.press("Step");
    assert.deepEqual(await shown(), ["0:30", 3, "import os"]);
    assert.equal(await learner.text("tr[aria-current] .module"), "os");
    assert.equal(await learner.text("#now"), "Line 2: os is refused.");

    await page.getByRole("slider", { name: "Time" }).fill("46");
    assert.match((await shown())[2], /hostname/);
    await learner.press("Restart");
    assert.deepEqual(await shown(), ["0:00", 1]);

    await page.getByLabel("Speed").selectOption("4");
    await learner.press("Play");
    await pass(8);
    assert.deepEqual(await shown(), ["0:32", 3, "import os"]);
    await pass(8);
    assert.deepEqual(await shown(), ["1:00", 5]);

    // It stopped by itself. Another script ends a replay too.
    await learner.press("Play");
    await learner.press("Arithmetic");
    assert.deepEqual(await shown(), ["1:00", 3]);
    assert.equal(await learner.text("#play-label"), "Play");
  },
  { fakeClock: true },
);
