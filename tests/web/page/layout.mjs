import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";

const VERDICT = ["#verdict-word", "#verdict-reason"];

pageTest(
  "the script, the policy, the verdict and its reason are on the first screen",
  async (learner, page) => {
    const hidden = () => learner.outOfView("#script", "#policy", "#result", ...VERDICT);
    assert.deepEqual(await hidden(), []);
    assert.equal(
      await learner.text("#verdict-reason"),
      "Line 2: os is not on the policy's allowlist.",
    );
    await learner.press("Allow os");
    assert.equal(await learner.text("#verdict-word"), "Passes the scan");
    assert.match(await learner.text("#verdict-reason"), /allows these imports/);
    assert.deepEqual(await hidden(), []);

    // The longest lesson, the longest note on a policy, and the button that joins the toolbar.
    await learner.paste("import re");
    await learner.press("Past every scan");
    await learner.startFrom("agent");
    assert.deepEqual(await hidden(), []);
    assert.equal(await page.evaluate(() => scrollY), 0);
  },
);

pageTest(
  "on a phone or a tablet the verdict stays in view",
  async (learner, page) => {
    assert.deepEqual(await learner.outOfView(...VERDICT), []);
    await learner.press("Allow os");
    assert.equal(await learner.text("#verdict-word"), "Passes the scan");
    for (const width of [375, 820]) {
      await page.setViewportSize({ width, height: 667 });
      for (const place of [".masthead", "#editor", "#policy", "#findings", "#export"]) {
        await page.$eval(place, (target) => target.scrollIntoView({ block: "center" }));
        assert.deepEqual(await learner.outOfView(...VERDICT), [], `${place} at ${width}`);
      }
    }
  },
  { viewport: { width: 375, height: 667 } },
);
