import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { Worker } from "node:worker_threads";
import { gzipSync } from "node:zlib";

import { load, MODULE_URL, PolicyError, WEB } from "./support.mjs";

const analyzer = await load();
const verdictOn = (code, policy) => analyzer.check(code, { policy }).verdict;

test("the module exports only what its types declare", async () => {
  assert.deepEqual(Object.keys(await import(MODULE_URL)), ["PolicyError", "load"]);
  assert.deepEqual(Object.keys(analyzer), ["check"]);
});

test("a policy is a name, TOML, JSON or an object", () => {
  for (const policy of [
    "none",
    'allow = ["socket"]',
    '{"allow": ["socket"]}',
    { allow: ["socket"] },
  ]) {
    assert.equal(verdictOn("import socket", policy), "allowed");
  }
  assert.equal(verdictOn("import socket", undefined), "refused");
});

test("the author is not trusted", () => {
  assert.equal(
    verdictOn("import socket  # importgate: allow socket -- needed", "standard"),
    "refused",
  );
});

test("a bad policy is a PolicyError that names the cause, and the next check works", () => {
  const circular = {};
  circular.self = circular;
  for (const [policy, message] of [
    ["calculater", /calculator/],
    ["", /built-in/],
    ['alow = ["socket"]', /allow/],
    ["allow = [", /inline:1/],
    ['extends = "./other.toml"', /other\.toml/],
    [`allow = ${"[".repeat(100_000)}`, /nest|deep/],
    [`{"allow": ${"[".repeat(100_000)}`, /nest|deep/],
    [`#${" ".repeat(2 << 20)}\n`, /at most/],
    [circular, /not JSON data/],
  ]) {
    assert.throws(
      () => verdictOn("", policy),
      (error) => {
        assert(error instanceof PolicyError, error.stack);
        assert.match(error.message, message);
        return true;
      },
    );
    assert.equal(verdictOn("import math", "calculator"), "allowed");
  }
});

test("misuse is a TypeError", () => {
  for (const [code, options] of [
    [undefined, {}],
    [new ArrayBuffer(1), {}],
    ["", "calculator"],
    ["", { polcy: "calculator" }],
    ["", { policy: null }],
    ["", { policy: new Map() }],
    ["", { language: "ruby" }],
    ["", { path: 1 }],
  ]) {
    assert.throws(() => analyzer.check(code, options), TypeError);
  }
});

test("a check works after one that took much memory", () => {
  assert.equal(analyzer.check(new Uint8Array(100 << 20)).files[0].findings[0].rule, "too-large");
  assert.equal(verdictOn("import math", "calculator"), "allowed");
});

test("it works in a worker", async () => {
  const worker = new Worker(
    `const { parentPort, workerData } = require("node:worker_threads");
     import(workerData)
       .then(({ load }) => load())
       .then((analyzer) => parentPort.postMessage(analyzer.check("import socket")));`,
    { eval: true, workerData: MODULE_URL },
  );
  assert.deepEqual(await once(worker, "message"), [analyzer.check("import socket")]);
});

test("all that `make web` builds is under 1 MB gzipped", () => {
  const size = readdirSync(WEB, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => gzipSync(readFileSync(path.join(entry.parentPath ?? entry.path, entry.name))))
    .reduce((sum, { length }) => sum + length, 0);
  assert(size < 1_000_000, `${size} bytes`);
});
