import { part, say } from "./dom";
import { startDraftList } from "./draft_list";
import { Drafts, type Draft } from "./drafts";
import { readEntry, writeEntry } from "./history_entry";
import { fromFragment, toFragment } from "./link";
import { uniqueId } from "./storage";
import type { Unreadable, Work } from "./work";

const LINK_ERRORS: Record<Unreadable, string> = {
  damaged: "This link is damaged or cut short, so it was not loaded.",
  "other-version": "This link is from another version of the page, so it was not loaded.",
};

const NOT_STORED =
  "This browser cannot store your work: it is too large, or storage is full or turned off. " +
  "Copy it before you leave the page.";

/** Keeps the learner's work in drafts and in the address, so that nothing on the page loses it. */
export class WorkKeeper {
  private readonly drafts = new Drafts();
  private visit = uniqueId();
  /** The draft on the screen. An example that has not been typed in has none. */
  private draft: Draft | undefined;
  /** A link's work. It becomes a draft only when it is changed or replaced. */
  private linked: Work | undefined;

  constructor(
    private readonly onScreen: () => Work,
    private readonly show: (work: Work) => void,
  ) {
    startDraftList(this.drafts, {
      open: (draft) => this.open(draft),
      delete: (draft) => this.delete(draft),
    });
    part("resume").addEventListener("click", () => {
      const [newest] = this.drafts.newestFirst();
      if (newest) this.open(newest);
      // The button is now hidden, and would take the focus with it.
      part("open-drafts").focus();
    });
    // A new entry is left to hashchange, which comes after the browser has scrolled to a section.
    addEventListener("popstate", () => readEntry() && this.navigated());
    addEventListener("hashchange", () => readEntry() || this.navigated());
    addEventListener("beforeunload", (event) => this.drafts.someUnstored && event.preventDefault());
  }

  /** Takes up the work that the present entry of the history holds, if it holds any. */
  enter(): Work | undefined {
    const entry = readEntry();
    const draft = entry?.draft ? this.drafts.get(entry.draft) : undefined;
    const found = draft?.work ?? fromFragment(location.hash);
    const work = found && typeof found !== "string" ? found : undefined;
    say(part("link-error"), typeof found === "string" ? LINK_ERRORS[found] : "");
    this.visit = entry?.visit ?? uniqueId();
    if (work) {
      this.keepLinked();
      this.draft = draft ?? this.drafts.holding(work);
      if (!this.draft && (entry?.fromLink ?? true)) this.linked = work;
    }
    this.note();
    return work;
  }

  /** The learner typed in the script or in a list. */
  typed(): void {
    const before = this.draftKey;
    this.draft = this.drafts.save(this.onScreen(), this.draft);
    this.linked = undefined;
    if (this.draftKey !== before) this.note();
  }

  /** The learner flipped a switch, which is too little to make a draft of an example. */
  switched(): void {
    if (this.draft || this.linked) this.typed();
  }

  /** Something else took the place of what was on the screen. */
  replaced(): void {
    this.keepLinked();
    this.draft = this.drafts.holding(this.onScreen());
  }

  updateAddress(): void {
    say(part("link-error"), "");
    this.note(toFragment(this.onScreen()) ?? "");
  }

  private get draftKey(): string | null {
    return this.draft && this.drafts.isStored(this.draft) ? this.draft.key : null;
  }

  private note(fragment?: string): void {
    writeEntry({ visit: this.visit, draft: this.draftKey, fromLink: !!this.linked }, fragment);
    part("resume").hidden = !!this.draft || this.drafts.newestFirst().length === 0;
    say(part("storage-warning"), this.drafts.someUnstored ? NOT_STORED : "");
  }

  private keepLinked(): void {
    if (this.linked) this.drafts.save(this.linked);
    this.linked = undefined;
  }

  private navigated(): void {
    const entry = readEntry();
    const sameVisit = entry ? entry.visit === this.visit : fromFragment(location.hash) === null;
    // Going to a section, or back from one, only scrolls. The entry's own work may be older.
    if (sameVisit) return this.updateAddress();
    const work = this.enter();
    if (work) this.show(work);
    else if (fromFragment(location.hash) === null) this.updateAddress();
  }

  private open(draft: Draft): void {
    this.show(draft.work);
    this.keepLinked();
    this.draft = draft;
    this.updateAddress();
  }

  private delete(draft: Draft): void {
    this.drafts.delete(draft);
    if (draft.key === this.draft?.key) this.draft = undefined;
    this.note();
  }
}
