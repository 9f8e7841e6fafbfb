import assert from "node:assert/strict";
import axe from "axe-core";
import { pageTest } from "./harness.mjs";

async function violations(page) {
  await page.evaluate(axe.source);
  const results = await page.evaluate(() => window.axe.run({ preload: false }));
  return results.violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.target}`),
  );
}

function background(page) {
  return page.evaluate(() => getComputedStyle(document.body).backgroundColor);
}

pageTest(
  "axe finds no fault in either theme",
  async (learner, page) => {
    assert.deepEqual(await violations(page), []);
    await learner.press("Dark theme");
    await learner.list("Allowed modules", "mine");
    await learner.startFrom("agent");
    await learner.press("Computed name");
    await learner.press("A lost answer");
    assert.deepEqual(await violations(page), []);
    await learner.press("My drafts");
    assert.deepEqual(await violations(page), []);
  },
  { chromiumOnly: "axe is slow, and the test on a phone runs it in Firefox" },
);

pageTest("the chosen theme outlasts a reload", async (learner, page) => {
  const light = await background(page);
  await learner.press("Dark theme");
  const dark = await background(page);
  assert.notEqual(dark, light);
  await learner.reload();
  assert.equal(await background(page), dark);
  assert.equal(await learner.button("Dark theme").getAttribute("aria-pressed"), "true");
});

pageTest(
  "the theme follows the system until one is chosen",
  async (learner, page) => {
    const dark = await background(page);
    await page.emulateMedia({ colorScheme: "light" });
    const light = await background(page);
    assert.notEqual(light, dark);
    await page.emulateMedia({ colorScheme: "dark" });
    await learner.press("Dark theme");
    await learner.reload();
    assert.equal(await background(page), light);
  },
  { colorScheme: "dark", chromiumOnly: "Playwright cannot set the system's theme over BiDi" },
);

pageTest(
  "a phone never scrolls sideways",
  async (learner, page) => {
    const overflow = () =>
      page.evaluate(
        () => document.documentElement.scrollWidth - document.documentElement.clientWidth,
      );
    assert.equal(await overflow(), 0);
    await learner.paste(`import ${"long".repeat(100)}`);
    await learner.press("Arguments that the schema rejects");
    assert.equal(await overflow(), 0);
    assert.deepEqual(await violations(page), []);
  },
  { viewport: { width: 320, height: 700 } },
);

pageTest(
  "the keyboard works the examples, leaves the editor and sets the policy",
  async (learner, page) => {
    await page.getByRole("button", { name: "File read" }).focus();
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    await learner.scanned();
    await learner.editor.press("Tab");
    assert.equal(await page.evaluate(() => document.activeElement.id), "play");
    await page.getByRole("radio", { name: "Allowlist" }).press("ArrowRight");
    await learner.scanned();
    assert.deepEqual(await learner.rows(), ["1 pathlib.Path import allowed"]);
  },
);
