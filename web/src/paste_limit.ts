import { EditorView } from "@codemirror/view";
import { say } from "./dom";

// The analyzer refuses more than 8 MiB anyway, and millions of lines would stall the editor.
const MAX_PASTED_LENGTH = 8 << 20;
const MAX_PASTED_LINES = 250_000;

function isTooMuch(text: string): boolean {
  return (
    text.length > MAX_PASTED_LENGTH ||
    text.split(/\r\n?|\n/, MAX_PASTED_LINES + 1).length > MAX_PASTED_LINES
  );
}

/** Turns away a paste or drop that is too large, and says so in `notice`. */
export function pasteLimit(notice: HTMLElement) {
  const turnsAway = (data: DataTransfer | null) => {
    const bytesInFiles = [...(data?.files ?? [])].reduce((sum, file) => sum + file.size, 0);
    const tooMuch =
      bytesInFiles > MAX_PASTED_LENGTH || isTooMuch(data?.getData("text/plain") ?? "");
    say(notice, tooMuch ? "That is over 8 MiB or 250,000 lines, so the script is unchanged." : "");
    return tooMuch;
  };
  return [
    EditorView.domEventHandlers({
      paste: (event) => turnsAway(event.clipboardData),
      drop: (event) => turnsAway(event.dataTransfer),
    }),
    EditorView.updateListener.of(({ docChanged }) => docChanged && say(notice, "")),
  ];
}
