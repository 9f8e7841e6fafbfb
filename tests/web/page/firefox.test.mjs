// The tests of what differs between browsers: layout, input, history and storage.
import "./layout.mjs";
import "./playback.mjs";
import "./keeping_work.mjs";
import "./sharing.mjs";
import "./bad_input.mjs";
import "./access.mjs";
import { runPageTests } from "./harness.mjs";

runPageTests("firefox");
