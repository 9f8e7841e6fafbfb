// What the page notes on an entry of the browser's history. The note outlasts a reload.

const VERSION = 1;

export interface EntryNote {
  /** Entries that differ only by a jump to a section share this. Opening a link starts another. */
  visit: string;
  /** The key of the stored draft that was open. */
  draft: string | null;
  /** Whether the work is as a link gave it, and so is in no draft yet. */
  fromLink: boolean;
}

/** Null on an entry that the page has not seen before. */
export function readEntry(): EntryNote | null {
  return history.state?.version === VERSION ? history.state : null;
}

/** Leaves the address as it is, unless a fragment is given. */
export function writeEntry(note: EntryNote, fragment?: string): void {
  const address = new URL(location.href);
  if (fragment !== undefined) address.hash = fragment;
  try {
    history.replaceState({ version: VERSION, ...note }, "", address);
  } catch {
    // Browsers limit how often this is called. The next change writes the entry again.
  }
}
