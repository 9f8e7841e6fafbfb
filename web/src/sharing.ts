// The link and the exported policy.
import { element, part, say } from "./dom";
import { fromFragment, LinkError, toFragment, type Shared } from "./link";
import { policyInForce, toToml, type Settings } from "./settings";

export function sharedInAddress(): Shared | null {
  say(part("link-error"), "");
  try {
    return fromFragment(location.hash);
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    say(part("link-error"), error.message);
    return null;
  }
}

/** Keeps the address current, so that a reload loses nothing. False if it cannot hold so much. */
export function putInAddress(shared: Shared): boolean {
  const fragment = toFragment(shared);
  const address = new URL(location.href);
  address.hash = fragment ?? "";
  history.replaceState(null, "", address);
  say(part("link-error"), "");
  say(part("share-note"), "");
  return fragment !== null;
}

export async function copyLink(shared: Shared): Promise<void> {
  const note = part("share-note");
  if (!putInAddress(shared)) return say(note, "This script is too long for a link.");
  try {
    await navigator.clipboard.writeText(location.href);
    say(note, "Link copied.");
  } catch {
    say(note, "The browser would not copy it. The link is in the address bar.");
  }
}

export function exportPolicy(settings: Settings): void {
  const file = new Blob([toToml(policyInForce(settings))], { type: "application/toml" });
  const link = element("a", "");
  link.download = "importgate.toml";
  link.href = URL.createObjectURL(file);
  link.click();
  URL.revokeObjectURL(link.href);
}
