import type { Effect } from "../module/importgate";

export const EFFECT_NAMES: Record<Effect, string> = {
  "file-read": "file read",
  "file-write": "file write",
  "file-inspect": "file inspection",
  process: "new process",
  network: "network use",
  environment: "environment access",
  native: "native code",
  deserialize: "deserialisation",
};

export function listEffects(effects: Effect[]): string {
  return effects.map((effect) => EFFECT_NAMES[effect]).join(", ");
}
