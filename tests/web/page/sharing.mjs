import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";

// As the page of version 0.1.0 wrote it.
const RELEASED_LINK =
  "#play=eyJ2ZXJzaW9uIjoxLCJjb2RlIjoiaW1wb3J0IHNvY2tldCAgIyDDqSDwn5CNXG5wcmludChcIisvPT8_Pz4-PlwiKSIsIm1vZGUiOiJkZW55bGlzdCIsImFsbG93Ijoic29ja2V0IiwiZGVueSI6InNvY2tldCxcbnJlOmFcXHcrIiwiY29tcHV0ZWQiOiJyZXNvbHZlIiwiZXhlYyI6Imlnbm9yZSJ9";
const RELEASED_FIELDS = {
  code: 'import socket  # é 🐍\nprint("+/=???>>>")',
  mode: "denylist",
  allow: "socket",
  deny: "socket,\nre:a\\w+",
  computed: "resolve",
  exec: "ignore",
};
const RELEASED_WORK = { base: "", ...RELEASED_FIELDS };

function fragmentOf(fields) {
  return `#play=${Buffer.from(JSON.stringify(fields)).toString("base64url")}`;
}

pageTest(
  "a released link opens whole, and is kept when a lesson replaces it",
  async (learner) => {
    assert.deepEqual(await learner.work(), RELEASED_WORK);
    // Its allowlist names socket too, and is not in force.
    assert.deepEqual(await learner.rows(), ["1 socket import refused"]);
    await learner.reload();
    await learner.press("See one leak");
    await learner.press("Back to my work");
    assert.deepEqual(await learner.work(), RELEASED_WORK);
  },
  { fragment: RELEASED_LINK },
);

pageTest("a link that is opened over one's work leaves a way back", async (learner) => {
  await learner.startFrom("agent");
  await learner.paste("import mine");
  const work = await learner.work();
  await learner.followLink(RELEASED_LINK);
  assert.deepEqual(await learner.work(), RELEASED_WORK);
  await learner.goBack();
  assert.deepEqual(await learner.work(), work);
});

pageTest("a broken link says so, and changes nothing", async (learner) => {
  await learner.open(RELEASED_LINK.slice(0, -9));
  assert.match(await learner.text("#link-error"), /damaged/);
  assert.match(await learner.code(), /^import math/);

  await learner.paste("import mine");
  assert.equal(await learner.text("#link-error"), "");
  for (const [changes, message] of [
    [{ version: 1, mode: "all" }, /damaged/],
    [{ version: 2, base: "./policy.toml" }, /damaged/],
    [{ version: 3 }, /another version/],
  ]) {
    await learner.followLink(fragmentOf({ ...RELEASED_FIELDS, ...changes }));
    assert.match(await learner.text("#link-error"), message);
    assert.equal(await learner.code(), "import mine");
  }
});

pageTest(
  "a copied link restores the script and the policy in another browser",
  async (learner, page) => {
    async function copied() {
      await learner.press("Copy link");
      await page.getByText("Link copied.").waitFor();
      return new URL(await page.evaluate(() => navigator.clipboard.readText())).hash;
    }
    assert.equal(await copied(), RELEASED_LINK);

    await learner.startFrom("agent");
    await learner.list("Denied modules", "re");
    const [work, link] = [await learner.work(), await copied()];
    assert.equal(JSON.parse(Buffer.from(link.split("=")[1], "base64url")).version, 2);
    await page.evaluate(() => localStorage.clear());
    await learner.open(link);
    assert.deepEqual(await learner.work(), work);
  },
  {
    fragment: RELEASED_LINK,
    permissions: ["clipboard-read", "clipboard-write"],
    chromiumOnly: "Firefox lets no test read the clipboard",
  },
);
