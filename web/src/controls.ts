import { byId, part, radios, say } from "./dom";
import type { Settings } from "./settings";

const FIELDS = {
  mode: radios("mode"),
  allow: byId("allow", HTMLTextAreaElement),
  deny: byId("deny", HTMLTextAreaElement),
  computed: radios("computed"),
  exec: radios("exec"),
};

export function readSettings(): Settings {
  const values = Object.entries(FIELDS).map(([name, field]) => [name, field.value]);
  return Object.fromEntries(values) as Settings;
}

export function writeSettings(settings: Settings): void {
  for (const [name, field] of Object.entries(FIELDS))
    field.value = settings[name as keyof Settings];
}

export function showWhatApplies({ mode }: Settings): void {
  const applies = {
    allow: mode === "allowlist",
    deny: mode === "denylist",
    computed: mode !== "none",
    exec: mode !== "none",
  };
  for (const [name, inForce] of Object.entries(applies)) {
    say(part(`${name}-state`), inForce ? "" : "not in force");
    part(`${name}-control`).classList.toggle("idle", !inForce);
  }
}

/** Only the list in force can be at fault. An empty message clears the error. */
export function showPolicyError(message: string): void {
  const { mode } = readSettings();
  // The analyzer names a line of the JSON that it was given, which no one here has seen.
  say(part("policy-error"), message.replace(/^inline:\d+: /, ""));
  FIELDS.allow.setAttribute("aria-invalid", String(message !== "" && mode === "allowlist"));
  FIELDS.deny.setAttribute("aria-invalid", String(message !== "" && mode === "denylist"));
}
