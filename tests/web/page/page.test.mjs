// One process, so that all share a browser.
import "./examples.mjs";
import "./playback.mjs";
import "./request_path.mjs";
import "./sharing.mjs";
import "./bad_input.mjs";
import "./access.mjs";
