// What a learner makes, and the JSON that links and drafts hold it in.
import { BUILT_INS } from "./built_in";
import { MODES, sameSettings, TREATMENTS, type Settings } from "./settings";

export interface Work {
  code: string;
  settings: Settings;
}

/** Why stored work cannot be read. */
export type Unreadable = "damaged" | "other-version";

export function sameWork(one: Work, other: Work): boolean {
  return one.code === other.code && sameSettings(one.settings, other.settings);
}

/** Version 2 adds `base`. Work without one stays version 1, which older pages can open too. */
export function toStored({ code, settings: { base, ...settings } }: Work): object {
  return base ? { version: 2, code, base, ...settings } : { version: 1, code, ...settings };
}

export function fromStored(stored: unknown): Work | Unreadable {
  const fields: Record<string, unknown> = { ...(stored as object) };
  const { version, code, allow, deny } = fields;
  if (typeof version !== "number") return "damaged";
  if (version !== 1 && version !== 2) return "other-version";

  const choice = <T>(choices: readonly T[], key: string) =>
    choices.find((candidate) => candidate === fields[key]);
  const base = version === 1 ? "" : choice([...BUILT_INS.keys()], "base");
  const mode = choice(MODES, "mode");
  const computed = choice(TREATMENTS, "computed");
  const exec = choice(TREATMENTS, "exec");
  if (base === undefined || !mode || !computed || !exec) return "damaged";
  if (typeof code !== "string" || typeof allow !== "string" || typeof deny !== "string") {
    return "damaged";
  }
  return { code, settings: { base, mode, allow, deny, computed, exec } };
}
