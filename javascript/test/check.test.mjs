import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { check, PolicyError } from "importgate";

import { program, temporaryFolder } from "./support.mjs";

const fromRoot = (path) => new URL(`../../${path}`, import.meta.url);

for (const [language, name, code] of [
  ["python", "main.py", "import math\n__import__('sub' + 'process')"],
  ["javascript", "main.js", "require('node:child_' + 'process')"],
  [
    "typescript",
    "main.ts",
    "import type { A } from 'net';\nconst n: number = 1;\nimport('child_process')",
  ],
]) {
  test(`it gives the program's own report on ${language}`, async (t) => {
    const cwd = temporaryFolder(t);
    writeFileSync(join(cwd, name), code);
    const report = await check(code, { language });
    assert.equal(report.verdict, "refused");
    assert.throws(
      () => execFileSync(program, ["check", "--no-cache", "--format", "json", name], { cwd }),
      ({ stdout }) => (assert.deepEqual(report.files, JSON.parse(stdout).files), true),
    );
  });
}

test("it knows every built-in policy, and has the program's version", async () => {
  for (const file of readdirSync(fromRoot("policies")).filter((name) => name.endsWith(".toml"))) {
    const policy = file.replace(".toml", "");
    assert.equal((await check("1", { policy })).policy.name, policy);
  }
  const { version } = JSON.parse(readFileSync(fromRoot("javascript/package.json")));
  assert.equal(
    execFileSync(program, ["--version"], { encoding: "utf8" }),
    `importgate ${version}\n`,
  );
});

test("a policy is an object or a file, however the file was saved", async (t) => {
  const policy = join(temporaryFolder(t), "policy.toml");
  assert.equal((await check("import os", { policy: { allow: ["os"] } })).verdict, "allowed");
  writeFileSync(policy, '\uFEFFallow = ["os"]\r\n');
  assert.equal((await check("import os", { policy })).verdict, "allowed");
  writeFileSync(policy, '\uFEFFallow = ["os"]', "utf16le");
  await assert.rejects(check("1", { policy }), { name: "PolicyError", message: /utf-8/ });
  writeFileSync(policy, '\nalow = ["os"]');
  await assert.rejects(check("1", { policy }), ({ message }) => message.startsWith(`${policy}:2:`));
});

test("a wrong policy or option is named", async () => {
  for (const [policy, message] of [
    ["agnet", /not a file or a built-in/],
    [{ alow: [] }, /allow/],
    [{ mode: "denylist", deny: new Set(["os"]) }, /'deny' is a Set/],
  ]) {
    await assert.rejects(
      check("1", { policy }),
      (error) => error instanceof PolicyError && message.test(error.message),
    );
  }
  await assert.rejects(check("1", { polcy: "none" }), /unknown option 'polcy'/);
  await assert.rejects(check("1", { language: "ruby" }), TypeError);
  assert.equal((await check("```python\n1\n```")).verdict, "invalid");
});
