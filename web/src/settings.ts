export const MODES = ["allowlist", "denylist", "none"] as const;
export const TREATMENTS = ["reject", "resolve", "ignore"] as const;

/** The policy controls. The lists are kept as they were typed. */
export interface Settings {
  mode: (typeof MODES)[number];
  allow: string;
  deny: string;
  computed: (typeof TREATMENTS)[number];
  exec: (typeof TREATMENTS)[number];
}

export type Policy = Record<string, number | string | string[]>;

export const OPENING: Settings = {
  mode: "allowlist",
  allow: "math, statistics, json",
  deny: "os, subprocess, socket, shutil, ctypes",
  computed: "reject",
  exec: "reject",
};

function entries(list: string): string[] {
  return list
    .split(/[,\n]/)
    .map((entry) => entry.trim())
    .filter(Boolean);
}

/** The analyzer would apply both lists in either mode, so it is given only the chosen one. */
export function policyInForce({ mode, allow, deny, computed, exec }: Settings): Policy {
  if (mode === "none") return { version: 1, mode };
  const list: Policy = mode === "allowlist" ? { allow: entries(allow) } : { deny: entries(deny) };
  return { version: 1, mode, ...list, computed, exec };
}

// JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
function tomlValue(value: Policy[string]): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

export function toToml(policy: Policy): string {
  const lines = Object.entries(policy).map(([key, value]) => `${key} = ${tomlValue(value)}\n`);
  // JavaScript would inherit the mode with an empty list, which denies nothing.
  if (policy.mode === "denylist") lines.push('\n[javascript]\nmode = "allowlist"\n');
  return lines.join("");
}
