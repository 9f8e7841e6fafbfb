import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { Gate, GateError } from "importgate";

import { createToken, gateFor, program, serve, temporaryFolder, waitUntil } from "./support.mjs";

const ENDLESS = "import time\nprint('first', flush=True)\ntime.sleep(280)";

test("a run takes inputs and gives files, on the default tier", async (t) => {
  const folder = temporaryFolder(t);
  writeFileSync(join(folder, "m.txt"), "mounted", { mode: 0o644 });
  const gate = gateFor(t, {
    minimumIsolation: undefined,
    policy: "agent",
    mounts: { m: join(folder, "m.txt") },
  });
  const code = `import os, sys
print(input(), sys.argv[1], os.environ["A"], open("/data/m").read(), open("é.txt").read())
open("out", "wb").write(open("in", "rb").read()[::-1])`;
  const result = await gate.run(code, {
    stdin: "😀",
    args: ["b"],
    env: { A: "c" },
    files: { "é.txt": "d", in: new Uint8Array([9, 0, 255, 1]).subarray(1) },
    artifactPaths: ["out"],
  });
  assert.equal(result.stdout, "😀 b c mounted d\n");
  assert.deepEqual([...result.artifacts[0].content], [1, 255, 0]);
  assert.deepEqual([result.ran, result.record.isolation], [true, "kernel"]);
  assert.equal(
    (await gate.run("const n: number = 1; console.log(n)", { language: "typescript" })).stdout,
    "1\n",
  );
});

test("a refusal is a result, and a request can only tighten", async (t) => {
  const gate = gateFor(t, { policy: { allow: ["math", "json"] } });
  const refused = await gate.run("import json", { policy: { allow: ["math"] } });
  assert.deepEqual([refused.ran, refused.refusal.reason], [false, "policy"]);
  assert.equal((await gate.check("import os", { policy: "none" })).verdict, "refused");
  assert.equal((await gate.run("1", { minimumIsolation: "vm" })).refusal.reason, "isolation");
  assert.equal((await gate.run("'\uD800'")).refusal.reason, "invalid");
  assert.match(
    (await gate.run("1", { files: { a: new Uint8Array(65 << 20) } })).refusal.message,
    /mount/,
  );
});

test("a batch gives each input's result, past one request's size", async (t) => {
  const stdins = ["1", "x", "3".padEnd(17 << 20), "4"];
  const results = await gateFor(t).runEach("print(2 * int(input()))", { stdins });
  assert.deepEqual(
    results.map((each) => [each.status, each.stdout]),
    [
      ["completed", "2\n"],
      ["failed", ""],
      ["completed", "6\n"],
      ["completed", "8\n"],
    ],
  );
  const refused = await gateFor(t).runEach("import socket", { stdins: ["", ""] });
  assert.deepEqual(
    refused.map((each) => each.status),
    ["refused", "refused"],
  );
});

test("output comes live, and an abort, a throw or closing stops the sandbox", async (t) => {
  const url = await serve(t, "--timeout", "290");
  const gate = gateFor(t, { url });
  const stop = new AbortController();
  const abortAndHang = () => new Promise(() => stop.abort());
  const aborted = await gate.run(ENDLESS, { signal: stop.signal, onOutput: abortAndHang });
  assert.deepEqual([aborted.ran, aborted.status], ["unknown", "cancelled"]);
  assert.equal((await gate.run("1", { signal: stop.signal })).ran, false);
  await assert.rejects(gate.describe({ signal: stop.signal }), { name: "AbortError" });
  await assert.rejects(
    gate.run(ENDLESS, { onOutput: async (_, text) => Promise.reject(new Error(text)) }),
    /first/,
  );
  assert.equal((await gate.run(ENDLESS, { onOutput: () => gate.close() })).status, "cancelled");
  await assert.rejects(gate.run("1"), /the gate is closed/);
  await waitUntil(async () =>
    (await (await fetch(`${url}/metrics`)).text()).includes('runs_total{status="cancelled"} 3'),
  );
});

test("plain data crosses to a host function and back", async (t) => {
  const seen = [];
  const code = `
for value in [None, 2**70, -2**53 - 1, "1" * 20, 0.1 + 0.2, float("-inf"), b"\\xff", {1: [2]}, {"$bytes": 1}, {"__proto__": {}},
              2.0**60, ['"' * 5_000_001, "1" * 20, 2**70]]:
    assert echo(value) == value, value
print(echo(a=1), other())
for function in fail, odd, mute:
    try:
        function()
    except Exception as error:
        print(type(error).__name__, error)`;
  const result = await gateFor(t).run(code, {
    functions: {
      echo: async (value) => (seen.push(value), value),
      other: () => [new Date(0), new Set([1]), undefined],
      fail: () => JSON.parse("").never,
      mute: () => Promise.reject(Object.assign(new Error(), { message: Object.create(null) })),
      odd: () => new WeakMap(),
    },
  });
  assert.equal(result.stderr, "");
  assert.match(
    result.stdout,
    /^{'a': 1} \['1970-01-01T00:00:00.000Z', \[1\], None\]\nSyntaxError .*\nTypeError odd\(\) ran, but .* WeakMap.*\n.* has no text/,
  );
  assert.deepEqual(seen.slice(1, 3), [2n ** 70n, -(2n ** 53n) - 1n]);
  assert.deepEqual(seen[7], new Map([[1, [2]]]));
  assert.equal(result.record.calls.length, 17);
});

test("a script's calls run side by side, and a function can use the gate", async (t) => {
  const gate = gateFor(t);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const functions = {
    wait: () => released,
    inner: async () => release((await gate.run("print(7)")).stdout),
  };
  const result = await gate.run(
    "Promise.all([wait(), inner()]).then(([text]) => console.log(text.trim()))",
    { language: "javascript", functions },
  );
  assert.equal(result.stdout, "7\n");
});

test("a private daemon that cannot start says why", async (t) => {
  const missing = await gateFor(t, { program: "/nonexistent/importgate" }).run("1");
  assert.deepEqual([missing.ran, missing.refusal.reason], [false, "environment"]);
  assert.match(missing.refusal.message, /install importgate/);
  await assert.rejects(
    gateFor(t, { policy: { alow: [] } }).describe(),
    (error) => error instanceof GateError && /`alow`/.test(error.message),
  );
});

test("a private daemon is replaced if it dies, and follows a program that forgets to close it", async (t) => {
  const TMPDIR = temporaryFolder(t);
  const script = `
    import { readFileSync } from "node:fs";
    import { Gate } from "importgate";
    const gate = new Gate({ program: process.argv[1], minimumIsolation: "container", serveArgs: ["--queue=5"] });
    const child = () => Number(readFileSync(\`/proc/self/task/\${process.pid}/children\`, "utf8"));
    await gate.describe();
    process.kill(child(), "SIGKILL");
    while (child()) await new Promise((resolve) => setTimeout(resolve, 10));
    console.log((await gate.run("print(1)")).stdout + child());`;
  const options = {
    env: { ...process.env, TMPDIR },
    cwd: new URL("..", import.meta.url),
    encoding: "utf8",
  };
  const [output, daemon] = execFileSync(
    process.execPath,
    ["--input-type=module", "-e", script, program],
    options,
  ).split("\n");
  assert.equal(output, "1");
  await waitUntil(() => readdirSync(TMPDIR).length === 0 && !existsSync(`/proc/${daemon}/fd/0`));
});

test("a token goes only where it is safe, and TLS is verified", async (t) => {
  const folder = temporaryFolder(t);
  const [tokens, caFile, key] = ["tokens.toml", "cert.pem", "key.pem"].map((name) =>
    join(folder, name),
  );
  const token = createToken(tokens);
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=DNS:localhost"];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", caFile, ...subject],
    { stdio: "pipe" },
  );
  const url = (await serve(t, "--tokens", tokens, "--tls-cert", caFile, "--tls-key", key)).replace(
    "127.0.0.1",
    "localhost",
  );
  const stdin = "x".repeat(1 << 20);
  assert.equal(
    (await gateFor(t, { url, token, caFile }).run("print(len(input()))", { stdin })).stdout,
    "1048576\n",
  );
  assert.equal(
    (await gateFor(t, { url, token: "wrong", caFile }).run("1")).refusal.reason,
    "permission",
  );
  assert.match((await gateFor(t, { url, token }).run("1")).refusal.message, /self-signed/);

  assert.throws(() => new Gate({ url: "http://gate.invalid", token }), /clear text/);
  const plain = (await serve(t, "--tokens", tokens)).replace("http:", "http+insecure:");
  Object.assign(process.env, { IMPORTGATE_URL: plain, IMPORTGATE_TOKEN: token });
  const gate = Gate.fromEnv({ minimumIsolation: "container" });
  t.after(() => gate.close());
  assert.equal((await gate.run("1")).record.token, "test");
});

test("misuse is named at once", async (t) => {
  for (const [options, message] of [
    [{ minimumIsolation: "none" }, /one of container, kernel, vm/],
    [{ token: "a" }, /need a url/],
    [{ url: "http://localhost", python: "python3" }, /for a private daemon/],
    [{ url: "http://user:secret@localhost" }, /^(?!.*secret).*no user/],
    [{ url: "localhost:8750" }, /url must be/],
    [{ url: [] }, /empty/],
  ]) {
    assert.throws(() => new Gate(options), { name: "TypeError", message });
  }
  const gate = gateFor(t, { url: "unix:/nonexistent", policy: "agent" });
  for (const options of [
    { timeout: 1 },
    { timeoutSeconds: NaN },
    { files: new Map() },
    { functions: { "a-b": () => 1 } },
    { policy: "none" },
  ]) {
    await assert.rejects(gate.run("1", options), TypeError);
  }
});
