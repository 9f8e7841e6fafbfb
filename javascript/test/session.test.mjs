import assert from "node:assert/strict";
import test from "node:test";

import { GateError, SessionEndedError } from "importgate";

import { gateFor, serve, waitUntil } from "./support.mjs";

for (const minimumIsolation of ["container", "kernel"]) {
  test(`variables and files persist on the ${minimumIsolation} tier`, async (t) => {
    const gate = gateFor(t, { minimumIsolation, policy: { extends: "agent", shell: true } });
    const session = await gate.session({ functions: { double: (n) => 2 * n } });
    assert.deepEqual([session.isolation, session.shell], [minimumIsolation, true]);
    await session.run("n = double(21)");
    assert.equal((await session.run("n")).value, "42");

    const large = Buffer.alloc(70 << 20, "ab");
    await session.writeFile("/workspace/a b/é?#%.bin", large);
    await session.writeFile("go", "#!/bin/sh\nwc -c a*/*", { executable: true });
    await session.writeFile("empty", "");
    assert.match((await session.runCommand("./go")).stdout, /^73400320 /);
    assert.ok(large.equals(await session.readFile("a b/é?#%.bin")));
    assert.equal((await session.readFile("empty")).length, 0);
    assert.deepEqual(
      (await session.listFiles("a b")).entries.map((entry) => entry.path),
      ["a b/é?#%.bin"],
    );
    await assert.rejects(session.readFile("absent"), { code: "ENOENT" });
    await assert.rejects(session.listFiles("go"), { code: "ENOTDIR" });
    await assert.rejects(session.readFile("a/../../b"), /inside the workspace/);

    await session[Symbol.asyncDispose]();
    assert.equal((await session.run("n")).session_ended, true);
    await assert.rejects(session.readFile("go"), SessionEndedError);
  });
}

test("another gate attaches only if the session is as strict as that gate", async (t) => {
  const url = await serve(t);
  const opener = gateFor(t, { url });
  const session = await opener.session({ lifetimeSeconds: 600 });
  await session.run("n = 1");
  const before = session.expiresAt;
  await session.extend(1200);
  assert.ok(session.expiresAt > before);
  await opener.close();

  const gate = gateFor(t, { url });
  assert.deepEqual(
    (await gate.sessions()).map((each) => each.id),
    [session.id],
  );
  await (await gate.attach(session.id))[Symbol.asyncDispose]();
  assert.equal((await (await gate.attach(session.id)).run("n")).value, "1");
  for (const [options, reason] of [
    [{ minimumIsolation: "kernel" }, "isolation"],
    [{ policy: "calculator" }, "policy"],
  ]) {
    await assert.rejects(
      gateFor(t, { url, ...options }).attach(session.id),
      (error) => error instanceof GateError && error.refusal.reason === reason,
    );
  }
  await session.close();
  await assert.rejects(gate.attach(session.id), SessionEndedError);
});

test("a function cannot wait for the session that waits for it", async (t) => {
  const gate = gateFor(t);
  const session = await gate.session();
  const again = async () => (await session.run("1")).refusal.message;
  assert.match(
    (await session.run("again()", { functions: { again } })).value,
    /cannot use the session/,
  );
  assert.equal((await session.run("1")).value, "1");
  await session.close();
});

test("an abort ends the wait for a session, and the session closes if it opens later", async (t) => {
  const url = await serve(t, "--concurrency", "1", "--timeout", "290", "--queue-wait", "290");
  const gate = gateFor(t, { url });
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  const [stopRun, stopOpening] = [new AbortController(), new AbortController()];
  const code = "import time\nprint(1, flush=True)\ntime.sleep(280)";
  await new Promise((onOutput) => gate.run(code, { signal: stopRun.signal, onOutput }));
  const opening = gate.session({ signal: stopOpening.signal });
  await waitUntil(async () => /^importgate_requests_waiting 1$/m.test(await metrics()));
  stopOpening.abort();
  await assert.rejects(opening, { name: "AbortError" });
  stopRun.abort();
  // The queue is in order, so the session has opened by the end of this run.
  await gate.run("1");
  await waitUntil(async () => (await gate.sessions()).length === 0);
});
