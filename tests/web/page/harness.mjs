// Serves the built page on loopback, and opens it afresh for each test.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { context as bundler } from "esbuild";
import { LAUNCHERS } from "./browser.mjs";
import { Learner } from "./learner.mjs";
import { WEB } from "./product.mjs";

// Ends a test that hangs. No test passes or fails by how quick it is.
const PATIENCE_MILLISECONDS = 300_000;

const declared = [];

/**
 * Declares a test for both browsers. It also fails on any uncaught error, breach of the CSP, or
 * request to another origin. `chromiumOnly` gives the reason why Firefox cannot run it, or need
 * not. Any option that is not named here is Playwright's, for the browser's context.
 */
export function pageTest(name, body, { chromiumOnly, fakeClock, fragment, ...context } = {}) {
  declared.push({ name, body, chromiumOnly, fakeClock, fragment, context });
}

async function run(browser, origin, { body, fakeClock, fragment, context: options }) {
  const viewport = { width: 1280, height: 720 };
  const context = await browser.newContext({ reducedMotion: "reduce", viewport, ...options });
  context.setDefaultTimeout(PATIENCE_MILLISECONDS);
  const faults = [];
  const requests = [];
  context.on("request", (request) => requests.push(request.url()));
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (message) => {
    if (/Content.Security.Policy/.test(message.text())) faults.push(message.text());
  });
  try {
    if (fakeClock) await context.clock.install({ time: 0 });
    const learner = new Learner(await context.newPage(), origin);
    await learner.open(fragment);
    if (fakeClock) await context.clock.pauseAt(3_600_000);
    await body(learner, learner.page);
    assert.deepEqual(faults, []);
    assert.ok(requests.includes(`${origin}/importgate.wasm`), "the worker's requests are seen too");
    assert.deepEqual(
      requests.filter((url) => new URL(url).origin !== origin),
      [],
    );
  } finally {
    await context.close();
  }
}

export function runPageTests(browserName) {
  let server, browser, origin;
  before(async () => {
    assert.ok(existsSync(join(WEB, "index.html")), `${WEB} has no page: run make web`);
    server = await bundler({});
    const { port } = await server.serve({ servedir: WEB, host: "127.0.0.1", port: 0 });
    origin = `http://127.0.0.1:${port}`;
    browser = await LAUNCHERS[browserName]();
  });
  after(async () => {
    await browser?.close();
    await server?.dispose();
  });
  for (const each of declared) {
    if (each.chromiumOnly && browserName !== "chromium") continue;
    test(`${browserName}: ${each.name}`, { timeout: PATIENCE_MILLISECONDS }, () =>
      run(browser, origin, each),
    );
  }
}
