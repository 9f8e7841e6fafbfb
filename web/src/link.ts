// A link holds the work in its fragment, which a browser never sends to a server.
import { fromStored, toStored, type Unreadable, type Work } from "./work";

const PREFIX = "#play=";
const MAX_BYTES = 48 * 1024;

/** Null if it is too long to travel as a link. */
export function toFragment(work: Work): string | null {
  if (work.code.length > MAX_BYTES) return null;
  const bytes = new TextEncoder().encode(JSON.stringify(toStored(work)));
  if (bytes.length > MAX_BYTES) return null;
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Null for any other fragment, such as a section's. */
export function fromFragment(fragment: string): Work | Unreadable | null {
  if (!fragment.startsWith(PREFIX)) return null;
  try {
    const binary = atob(fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    return fromStored(JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)));
  } catch {
    return "damaged";
  }
}
