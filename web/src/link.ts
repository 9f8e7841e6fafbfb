// A link holds its state in the fragment, which a browser never sends to a server.
import { MODES, TREATMENTS, type Settings } from "./settings";

const PREFIX = "#play=";
const VERSION = 1;
const MAX_BYTES = 48 * 1024;

export interface Shared {
  code: string;
  settings: Settings;
}

export class LinkError extends Error {}

/** Null if it is too long to travel as a link. */
export function toFragment({ code, settings }: Shared): string | null {
  if (code.length > MAX_BYTES) return null;
  const bytes = new TextEncoder().encode(JSON.stringify({ version: VERSION, code, ...settings }));
  if (bytes.length > MAX_BYTES) return null;
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function damaged(): LinkError {
  return new LinkError("This link is damaged or cut short, so it was not loaded.");
}

function decode(text: string): Record<string, unknown> {
  try {
    const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    return { ...JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) };
  } catch {
    throw damaged();
  }
}

function text(value: unknown): string {
  if (typeof value !== "string") throw damaged();
  return value;
}

function oneOf<T>(choices: readonly T[], value: unknown): T {
  const choice = choices.find((candidate) => candidate === value);
  if (choice === undefined) throw damaged();
  return choice;
}

/** Null for any other fragment, such as a heading's. Throws LinkError for a broken link. */
export function fromFragment(fragment: string): Shared | null {
  if (!fragment.startsWith(PREFIX)) return null;
  const fields = decode(fragment.slice(PREFIX.length));
  if (typeof fields.version !== "number") throw damaged();
  if (fields.version !== VERSION) {
    throw new LinkError("This link is from another version of the page, so it was not loaded.");
  }
  return {
    code: text(fields.code),
    settings: {
      mode: oneOf(MODES, fields.mode),
      allow: text(fields.allow),
      deny: text(fields.deny),
      computed: oneOf(TREATMENTS, fields.computed),
      exec: oneOf(TREATMENTS, fields.exec),
    },
  };
}
