import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pageTest, PROGRAM } from "./browser.mjs";

function fragmentOf(fields) {
  return `#play=${Buffer.from(JSON.stringify(fields)).toString("base64url")}`;
}

pageTest(
  "a link restores the script and the policy, and a broken one says so",
  async (learner, page) => {
    const code = 'import socket  # é 🐍 & # %\nprint("+/=???>>>")';
    await learner.paste(code);
    await learner.choose("mode", "denylist");
    await learner.list("Denylisted modules", "socket, re:a\\w+");
    await learner.choose("exec", "ignore");
    const settings = await learner.settings();
    await learner.press("Copy link");
    await page.getByText("Link copied.").waitFor();
    const { hash } = new URL(await page.evaluate(() => navigator.clipboard.readText()));

    const fields = JSON.parse(Buffer.from(hash.split("=")[1], "base64url"));
    for (const [broken, message] of [
      [hash.slice(0, -9), /damaged/],
      [fragmentOf({ ...fields, mode: "all" }), /damaged/],
      [fragmentOf({ ...fields, version: 2 }), /another version/],
    ]) {
      await learner.open(broken);
      assert.match(await learner.text("#link-error"), message);
      assert.match(await learner.code(), /^import math/);
    }

    // Pasted into an open page, and then opened afresh.
    await page.evaluate((fragment) => (location.hash = fragment), hash);
    await page.locator("#rows").getByText("socket").first().waitFor();
    assert.equal(await learner.text("#link-error"), "");
    await learner.open(hash);
    assert.equal(await learner.code(), code);
    assert.deepEqual(await learner.settings(), settings);
    assert.deepEqual(await learner.rows(), ["1 socket import refused"]);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

pageTest(
  "the native program gives the page's verdicts under an exported policy",
  async (learner, page) => {
    const code =
      'import math, os, acme_x, pathlib\n__import__("js" + "on")\nexec("import socket")\n';
    await learner.paste(code);
    await learner.list("Allowlisted modules", 'json, re:acme_\\w+"?\nos,');
    const folder = mkdtempSync(join(tmpdir(), "importgate-export-"));
    try {
      for (const [mode, computed, exec] of [
        ["allowlist", "resolve", "reject"],
        ["denylist", "ignore", "resolve"],
        ["none", "reject", "reject"],
      ]) {
        for (const [name, value] of Object.entries({ mode, computed, exec }))
          await learner.choose(name, value);
        const [download] = await Promise.all([
          page.waitForEvent("download"),
          learner.press("Export importgate.toml"),
        ]);
        await download.saveAs(join(folder, download.suggestedFilename()));

        const native = spawnSync(PROGRAM, ["check", "-", "--no-cache", "--format", "json"], {
          cwd: folder,
          input: code,
          encoding: "utf8",
        });
        assert.ifError(native.error);
        assert.equal(native.stderr, "");
        const { policy, files } = JSON.parse(native.stdout);
        assert.match(policy.name, /importgate\.toml$/);
        const rows = files[0].findings.map(
          ({ line, name, kind, decision }) => `${line} ${name ?? "–"} ${kind} ${decision}`,
        );
        assert.deepEqual(await learner.rows(), rows);
        assert.equal(await learner.text("#would-run"), native.status === 0 ? "Yes" : "No");

        const javascript = spawnSync(PROGRAM, ["check", "-", "--language", "javascript"], {
          cwd: folder,
          input: 'require("child_process")',
        });
        assert.equal(javascript.status, mode === "none" ? 0 : 1);
      }
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
);
