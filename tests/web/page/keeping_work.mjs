import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";

const TOO_LONG_FOR_A_LINK = `import re\n${"total = 1\n".repeat(6000)}import socket`;
const ITS_ROWS = ["1 re import refused", "6002 socket import refused"];

async function draftTitles(learner) {
  await learner.press("My drafts");
  const titles = await learner.texts(".draft code");
  await learner.press("Close");
  return titles.sort();
}

pageTest("work outlasts a section link, Back and a reload", async (learner, page) => {
  await learner.press("Alias");
  await learner.goToSection("floor");
  assert.deepEqual(await learner.outOfView("#floor-title"), []);
  await learner.paste("import mine");
  await learner.list("Allowed modules", "mine");
  const work = await learner.work();
  await learner.goBack();
  assert.deepEqual(await learner.work(), work);
  await learner.reload();
  assert.deepEqual(await learner.work(), work);
  assert.ok(await page.locator("#resume").isHidden());
});

pageTest("a script too long for a link outlasts Back and a reload", async (learner) => {
  await learner.goToSection("path");
  await learner.paste(TOO_LONG_FOR_A_LINK);
  await learner.goBack();
  await learner.reload();
  assert.deepEqual(await learner.rows(), ITS_ROWS);
  assert.equal(await learner.text("#storage-warning"), "");
});

pageTest(
  "the last key before a reload is kept",
  async (learner, page) => {
    await learner.startPaste("import mine");
    await learner.editor.press("2");
    await page.reload();
    await learner.scanned();
    assert.deepEqual(await learner.rows(), ["1 mine2 import refused"]);
  },
  { fakeClock: true },
);

pageTest("a lesson or a starting point leaves a way back to one's own lists", async (learner) => {
  await learner.list("Allowed modules", "mine");
  await learner.list("Denied modules", "theirs");
  await learner.choose("exec", "ignore");
  const work = await learner.work();

  await learner.press("See one leak");
  const lesson = await learner.work();
  assert.equal(lesson.allow, "math, statistics, json");
  await learner.keys("Control+z");
  assert.deepEqual(await learner.work(), work);
  await learner.keys("Control+y");
  assert.deepEqual(await learner.work(), lesson);

  await learner.press("Ignore one");
  await learner.startFrom("agent");
  await learner.reload();
  await learner.press("Back to my work");
  assert.deepEqual(await learner.work(), work);

  // This one changes only the policy.
  await learner.press("Allow os");
  await learner.keys("Control+z");
  assert.deepEqual(await learner.work(), work);
});

pageTest(
  "each piece of work is a draft until it is deleted, and two tabs keep both",
  async (learner, page) => {
    await learner.paste("import first");
    await learner.press("Alias");
    await learner.paste("import second");

    const other = await learner.openAnotherTab();
    await other.press("Back to my work");
    await other.paste("import second_there");
    await other.page.close();
    await learner.paste("import second_here");
    await learner.reload();
    assert.deepEqual(await draftTitles(learner), [
      "import first",
      "import second_here",
      "import second_there",
    ]);

    await learner.press("My drafts");
    page.once("dialog", (question) => question.accept());
    await page.locator("#draft-list li", { hasText: "there" }).getByText("Delete").click();
    await page.getByRole("button", { name: "import first" }).click();
    assert.equal(await learner.code(), "import first");
    assert.deepEqual(await draftTitles(learner), ["import first", "import second_here"]);
  },
);

pageTest(
  "a draft of version 1 opens, and one that cannot be read is left alone",
  async (learner, page) => {
    const work = {
      code: "import mine",
      mode: "none",
      allow: "a",
      deny: "b",
      computed: "ignore",
      exec: "resolve",
    };
    const stored = {
      "importgate.draft.1": JSON.stringify({
        version: 1,
        savedAt: 1,
        work: { version: 1, ...work },
      }),
      "importgate.draft.2": JSON.stringify({
        version: 9,
        savedAt: 2,
        work: { version: 1, ...work },
      }),
      "importgate.draft.3": "{",
    };
    await page.evaluate((items) => void Object.assign(localStorage, items), stored);
    await learner.reload();
    assert.deepEqual(await draftTitles(learner), ["import mine"]);
    await learner.press("Back to my work");
    assert.deepEqual(await learner.work(), { base: "", ...work });
    assert.deepEqual(await page.evaluate(() => ({ ...localStorage })), stored);
  },
);

pageTest(
  "work that the browser cannot store brings a warning, and stays in the tab",
  async (learner, page) => {
    const asksBeforeLeaving = () =>
      page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
    const setStorageFull = (full) =>
      page.evaluate((isFull) => {
        window.setItem ??= Storage.prototype.setItem;
        const refuse = () => {
          throw new DOMException("full", "QuotaExceededError");
        };
        Storage.prototype.setItem = isFull ? refuse : window.setItem;
      }, full);

    await setStorageFull(true);
    await learner.paste(TOO_LONG_FOR_A_LINK);
    assert.match(await learner.text("#storage-warning"), /cannot store your work/);
    assert.deepEqual(await learner.outOfView("#storage-warning"), []);
    await learner.press("Alias");
    assert.ok(await asksBeforeLeaving());
    await learner.press("Back to my work");
    assert.deepEqual(await learner.rows(), ITS_ROWS);

    await setStorageFull(false);
    await learner.paste("import mine");
    assert.equal(await learner.text("#storage-warning"), "");
    assert.ok(!(await asksBeforeLeaving()));
  },
);
