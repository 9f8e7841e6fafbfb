// The policy's controls as data, and the policy that they describe.
import { builtInValue } from "./built_in";

export const MODES = ["allowlist", "denylist", "none"] as const;
export const TREATMENTS = ["reject", "resolve", "ignore"] as const;

/** The lists are kept as they were typed. */
export interface Settings {
  /** The built-in policy that the lists add to, or "" for none. */
  base: string;
  mode: (typeof MODES)[number];
  allow: string;
  deny: string;
  computed: (typeof TREATMENTS)[number];
  exec: (typeof TREATMENTS)[number];
}

export type Policy = Record<string, number | string | string[]>;

export const OPENING: Settings = {
  base: "",
  mode: "allowlist",
  allow: "math, statistics, json",
  deny: "os, subprocess, socket, shutil, ctypes",
  computed: "reject",
  exec: "reject",
};

export function sameSettings(one: Settings, other: Settings): boolean {
  return (Object.keys(OPENING) as (keyof Settings)[]).every((key) => one[key] === other[key]);
}

/** The controls that mean exactly this built-in policy. */
export function startingFrom(base: string): Settings {
  if (!base) return OPENING;
  const choice = <T>(choices: readonly T[], key: string) =>
    choices.find((candidate) => candidate === builtInValue(base, key));
  return {
    base,
    mode: choice(MODES, "mode") ?? "allowlist",
    allow: "",
    deny: "",
    computed: choice(TREATMENTS, "computed") ?? "resolve",
    exec: choice(TREATMENTS, "exec") ?? "resolve",
  };
}

/**
 * On its own, a mode uses only its own list, so that the two modes can be compared. On a built-in
 * policy both lists apply, since each can make an exception to it.
 */
export function listsInForce({ base, mode }: Settings): ("allow" | "deny")[] {
  if (mode === "none") return [];
  if (base) return ["allow", "deny"];
  return [mode === "allowlist" ? "allow" : "deny"];
}

function entries(list: string): string[] {
  return list
    .split(/[,\n]/)
    .map((entry) => entry.trim())
    .filter(Boolean);
}

export function policyInForce(settings: Settings): Policy {
  const { base, mode, computed, exec } = settings;
  const policy: Policy = { version: 1, ...(base && { extends: base }), mode };
  for (const list of listsInForce(settings)) policy[list] = entries(settings[list]);
  return mode === "none" ? policy : { ...policy, computed, exec };
}
