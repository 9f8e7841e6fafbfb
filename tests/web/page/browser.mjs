// Starts the system's own Chromium or Firefox.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

function onPath(...names) {
  const found = names
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  assert.ok(found, `there is no ${names[0]} on PATH: run scripts/setup.sh web`);
  return found;
}

export const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: onPath("chromium", "chromium-browser", "google-chrome"),
      args: ["--disable-gpu", "--disable-quic"],
    }),
  // On this channel Playwright speaks WebDriver BiDi, and so needs no patched build of Firefox.
  firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: onPath("firefox-esr", "firefox"),
      firefoxUserPrefs: {
        // Playwright's own option for this has no effect over BiDi.
        "ui.prefersReducedMotion": 1,
        // Each test loads the analyzer anew, and ends before optimised code would pay off.
        "javascript.options.wasm_optimizingjit": false,
        // One content process serves every test, instead of a new one for each.
        "fission.autostart": false,
        "dom.ipc.processCount": 1,
        "dom.ipc.keepProcessesAlive.web": 1,
      },
    }),
};
