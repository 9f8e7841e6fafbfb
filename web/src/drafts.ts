// Whatever the learner has typed, in local storage. Only the learner deletes a draft.
import { readStored, removeStored, store, storedKeys, uniqueId } from "./storage";
import { fromStored, sameWork, toStored, type Work } from "./work";

const KEY_START = "draft.";
const VERSION = 1;

export interface Draft {
  key: string;
  savedAt: number;
  work: Work;
}

export class Drafts {
  /** Those that the browser would not store. They last until the page is closed. */
  private readonly unstored = new Map<string, Draft>();

  get someUnstored(): boolean {
    return this.unstored.size > 0;
  }

  isStored({ key }: Draft): boolean {
    return !this.unstored.has(key);
  }

  get(key: string): Draft | undefined {
    if (this.unstored.has(key)) return this.unstored.get(key);
    const { version, savedAt, work: stored } = readStored(key);
    const work = fromStored(stored);
    if (version !== VERSION || typeof savedAt !== "number" || typeof work === "string") return;
    return { key, savedAt, work };
  }

  newestFirst(): Draft[] {
    const keys = new Set([...storedKeys(KEY_START), ...this.unstored.keys()]);
    return [...keys].flatMap((key) => this.get(key) ?? []).sort((a, b) => b.savedAt - a.savedAt);
  }

  holding(work: Work): Draft | undefined {
    return this.newestFirst().find((draft) => sameWork(draft.work, work));
  }

  /** Replaces `earlier`, unless another tab has changed it since: then both are kept. */
  save(work: Work, earlier?: Draft): Draft {
    const present = earlier && this.get(earlier.key);
    const replaces = earlier && present && sameWork(present.work, earlier.work);
    const draft = {
      key: replaces ? earlier.key : KEY_START + uniqueId(),
      savedAt: Date.now(),
      work,
    };
    if (store(draft.key, { version: VERSION, savedAt: draft.savedAt, work: toStored(work) })) {
      this.unstored.delete(draft.key);
    } else {
      this.unstored.set(draft.key, draft);
    }
    return draft;
  }

  delete({ key }: Draft): void {
    this.unstored.delete(key);
    removeStored(key);
  }
}
