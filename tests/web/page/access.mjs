import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import axe from "axe-core";
import { pageTest, WEB } from "./browser.mjs";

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

pageTest("axe finds no fault in either theme", async (learner, page) => {
  assert.deepEqual(await violations(page), []);
  const light = await background(page);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(page), light);
  await learner.press("Ignore one");
  await learner.press("A lost answer");
  assert.deepEqual(await violations(page), []);
  await learner.press("Dark theme");
  assert.equal(await background(page), light);
});

pageTest(
  "a phone never scrolls sideways",
  async (learner, page) => {
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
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

test("the whole folder is under 1 MB gzipped", (t) => {
  const sizes = readdirSync(WEB).map((name) => gzipSync(readFileSync(join(WEB, name))).length);
  const total = sizes.reduce((sum, size) => sum + size);
  t.diagnostic(`${total} bytes`);
  assert.ok(total < 1_000_000, `${total} bytes`);
});
