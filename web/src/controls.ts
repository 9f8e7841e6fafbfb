import { BUILT_INS } from "./built_in";
import { byId, part, radios, say } from "./dom";
import { listsInForce, type Settings } from "./settings";

const FIELDS = {
  base: byId("base", HTMLSelectElement),
  mode: radios("mode"),
  allow: byId("allow", HTMLTextAreaElement),
  deny: byId("deny", HTMLTextAreaElement),
  computed: radios("computed"),
  exec: radios("exec"),
};

export function offerBuiltIns(): void {
  part("built-ins").append(...[...BUILT_INS.keys()].map((name) => new Option(name)));
}

export function readSettings(): Settings {
  const values = Object.entries(FIELDS).map(([name, field]) => [name, field.value]);
  return Object.fromEntries(values) as Settings;
}

export function writeSettings(settings: Settings): void {
  for (const [name, field] of Object.entries(FIELDS))
    field.value = settings[name as keyof Settings];
}

function showState(name: string, inForce: boolean, note = ""): void {
  say(part(`${name}-state`), inForce ? note : "not used in this mode");
  part(`${name}-control`).classList.toggle("idle", !inForce);
}

export function showWhatApplies(settings: Settings): void {
  const { base, mode } = settings;
  say(part("base-summary"), BUILT_INS.get(base)?.summary ?? "");
  for (const list of ["allow", "deny"] as const) {
    showState(list, listsInForce(settings).includes(list), base && `added to ${base}`);
  }
  for (const treatment of ["computed", "exec"]) showState(treatment, mode !== "none");
}

/** An empty message clears the error. */
export function showPolicyError(message: string): void {
  // The analyzer names a line of the JSON that it was given, which no one here has seen.
  say(part("policy-error"), message.replace(/^inline:\d+: /, ""));
  const suspects = message ? listsInForce(readSettings()) : [];
  for (const list of ["allow", "deny"] as const) {
    FIELDS[list].setAttribute("aria-invalid", String(suspects.includes(list)));
  }
}
