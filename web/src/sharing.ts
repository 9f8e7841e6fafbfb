import { part, say } from "./dom";
import { toFragment } from "./link";
import type { Work } from "./work";

async function copyLink(work: Work): Promise<string> {
  const fragment = toFragment(work);
  if (!fragment) return "This script is too long for a link.";
  try {
    await navigator.clipboard.writeText(new URL(fragment, location.href).href);
    return "Link copied.";
  } catch {
    return "The browser would not copy the link. Copy it from the address bar.";
  }
}

export function startCopyButton(onScreen: () => Work): void {
  const note = part("share-note");
  part("copy-link").addEventListener("click", async () => say(note, await copyLink(onScreen())));
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => say(note, ""));
}
