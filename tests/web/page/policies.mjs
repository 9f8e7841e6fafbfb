import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pageTest } from "./harness.mjs";
import { native, nativeRows, ROOT } from "./product.mjs";

// No two built-in policies agree on all of this.
const CODE = `import math, os, re, numpy, acme_x, pathlib, subprocess
__import__("js" + "on")
__import__(input())
exec("import socket")
exec(input())
`;

pageTest(
  "each built-in policy is a starting point that means just that policy",
  async (learner) => {
    const files = readdirSync(join(ROOT, "policies")).filter((name) => name.endsWith(".toml"));
    const offered = await learner.texts("#built-ins option");
    assert.deepEqual(offered.map((name) => `${name}.toml`).sort(), files.sort());
    assert.equal(offered[0], "agent");

    await learner.paste(CODE);
    for (const name of offered) {
      await learner.startFrom(name);
      assert.deepEqual(await learner.rows(), nativeRows(CODE, `extends = "${name}"`), name);
      const file = readFileSync(join(ROOT, `policies/${name}.toml`), "utf8");
      assert.equal(await learner.text("#base-toml"), file);
    }
  },
);

pageTest("both lists add to a built-in policy", async (learner) => {
  await learner.startFrom("agent");
  await learner.paste("import subprocess, re");
  assert.deepEqual(await learner.rows(), ["1 subprocess import refused", "1 re import allowed"]);
  await learner.list("Allowed modules", "subprocess");
  await learner.list("Denied modules", "re");
  assert.deepEqual(await learner.rows(), ["1 subprocess import allowed", "1 re import refused"]);
});

pageTest(
  "the native program gives the page's findings under a downloaded policy",
  async (learner, page) => {
    await learner.paste(CODE);
    for (const [base, mode, computed, exec] of [
      ["", "allowlist", "resolve", "reject"],
      ["", "denylist", "ignore", "resolve"],
      ["", "none", "reject", "reject"],
      ["standard", "denylist", "reject", "ignore"],
      ["agent", "denylist", "resolve", "resolve"],
    ]) {
      await learner.startFrom(base);
      await learner.list("Allowed modules", 'json, re:acme_\\w+"?\nos,');
      for (const [name, value] of Object.entries({ mode, computed, exec }))
        await learner.choose(name, value);
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        learner.press("Download importgate.toml"),
      ]);
      assert.equal(download.suggestedFilename(), "importgate.toml");
      const policy = readFileSync(await download.path(), "utf8");
      assert.equal(policy, await learner.text("#policy-toml"));
      assert.deepEqual(await learner.rows(), nativeRows(CODE, policy));

      const check = ["check", "--language", "javascript"];
      assert.equal(
        native(check, 'require("child_process")', policy).status,
        mode === "none" ? 0 : 1,
      );
    }
  },
  { chromiumOnly: "Playwright sees no download over BiDi" },
);
