// Every test of the page, in one process so that they share a browser.
import "./layout.mjs";
import "./examples.mjs";
import "./verdict.mjs";
import "./policies.mjs";
import "./playback.mjs";
import "./keeping_work.mjs";
import "./sharing.mjs";
import "./grants.mjs";
import "./request_path.mjs";
import "./bad_input.mjs";
import "./access.mjs";
import { runPageTests } from "./harness.mjs";

runPageTests("chromium");
