// The policy as a TOML file, to read and to download.
import { BUILT_INS } from "./built_in";
import { element, part, say } from "./dom";
import { policyInForce, startingFrom, type Policy, type Settings } from "./settings";

// JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
function tomlValue(value: Policy[string]): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

function toToml(settings: Settings): string {
  const keys = Object.entries(policyInForce(settings));
  const lines = keys.map(([key, value]) => `${key} = ${tomlValue(value)}\n`);
  // JavaScript would inherit the mode with an empty denylist, which refuses nothing.
  if (settings.mode === "denylist" && startingFrom(settings.base).mode !== "denylist") {
    lines.push('\n[javascript]\nmode = "allowlist"\n');
  }
  return lines.join("");
}

export function showPolicyFile(settings: Settings): void {
  part("policy-toml").textContent = toToml(settings);
  const builtIn = BUILT_INS.get(settings.base);
  part("base-file").hidden = !builtIn;
  say(part("base-file-title"), `Read the built-in policy \`${settings.base}\``);
  part("base-toml").textContent = builtIn?.toml ?? "";
}

export function downloadPolicyFile(settings: Settings): void {
  const link = element("a", "");
  link.download = "importgate.toml";
  link.href = URL.createObjectURL(new Blob([toToml(settings)], { type: "application/toml" }));
  link.click();
  URL.revokeObjectURL(link.href);
}
