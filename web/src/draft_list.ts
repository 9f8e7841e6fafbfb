// The dialog that lists the drafts.
import { button, byId, counted, element, part } from "./dom";
import type { Draft, Drafts } from "./drafts";

const MAX_TITLE_LENGTH = 80;

function titleOf({ work }: Draft): string {
  return work.code.match(/\S.*/)?.[0].slice(0, MAX_TITLE_LENGTH) ?? "An empty script";
}

function detailsOf({ work: { code, settings }, savedAt }: Draft): string {
  const time = new Date(savedAt).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  const lines = counted(code.trimEnd().split("\n").length, "line");
  return `${lines} · ${settings.base || settings.mode} · ${time}`;
}

export function startDraftList(
  drafts: Drafts,
  actions: { open: (draft: Draft) => void; delete: (draft: Draft) => void },
): void {
  const dialog = byId("drafts", HTMLDialogElement);

  function item(draft: Draft): HTMLElement {
    const open = button("draft", "", () => {
      dialog.close();
      actions.open(draft);
    });
    open.append(element("code", "", titleOf(draft)), element("span", "note", detailsOf(draft)));
    const remove = button("try", "Delete", () => {
      if (!confirm(`Delete this draft for good?\n\n${titleOf(draft)}`)) return;
      actions.delete(draft);
      fill();
      part("close-drafts").focus();
    });
    return element("li", "", open, remove);
  }

  function fill(): void {
    const items = drafts.newestFirst().map(item);
    part("draft-list").replaceChildren(...items);
    part("no-drafts").hidden = items.length > 0;
  }

  part("open-drafts").addEventListener("click", () => {
    fill();
    dialog.showModal();
  });
  part("close-drafts").addEventListener("click", () => dialog.close());
}
