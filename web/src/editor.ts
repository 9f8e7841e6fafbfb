import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { StateEffect, StateField, Transaction } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  type DecorationSet,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { part, say } from "./dom";
import type { Row } from "./scan";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--code-keyword)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--code-string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--code-number)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

function marked(tone: string, line: string) {
  return {
    background: `var(--${tone}-wash)`,
    borderRadius: "3px",
    textDecoration: `underline ${line} var(--${tone})`,
    textDecorationSkipInk: "none",
    textUnderlineOffset: "4px",
  };
}

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "1.75" },
  ".cm-content": { padding: "14px 0", caretColor: "var(--ink)" },
  ".cm-line": { padding: "0 16px 0 10px" },
  ".cm-gutters": { background: "var(--card)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "40px", padding: "0 10px 0 8px" },
  ".cm-specialChar": { color: "var(--bad)" },
  ".lit": { background: "var(--accent-wash)", boxShadow: "inset 3px 0 var(--accent)" },
  ".finding.allowed": marked("good", "solid"),
  ".finding.refused": marked("bad", "wavy"),
  ".finding.skipped": marked("warn", "dashed"),
});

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
function sizeLimit(notice: HTMLElement) {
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

/** Decorations that are replaced as a whole, and follow edits until then. */
function layer() {
  const replace = StateEffect.define<DecorationSet>();
  const field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (decorations, { effects, changes }) =>
      effects.find((effect) => effect.is(replace))?.value ?? decorations.map(changes),
    provide: (self) => EditorView.decorations.from(self),
  });
  return { replace, field };
}

export class Editor {
  private readonly findings = layer();
  private readonly litLine = layer();
  private readonly view: EditorView;

  constructor(host: HTMLElement, code: string, onEdit: () => void) {
    this.view = new EditorView({
      // In a shadow root CodeMirror needs no <style> element, which the page's CSP forbids.
      parent: host.attachShadow({ mode: "open" }),
      doc: code,
      extensions: [
        lineNumbers(),
        EditorView.lineWrapping,
        highlightSpecialChars(),
        history(),
        // Tab is left unbound, so that it moves on to the next control.
        keymap.of([...defaultKeymap, ...historyKeymap]),
        pythonLanguage,
        indentUnit.of("    "),
        syntaxHighlighting(colours),
        theme,
        sizeLimit(part("editor-error")),
        this.findings.field,
        this.litLine.field,
        EditorView.contentAttributes.of({ "aria-label": "Python script", tabindex: "0" }),
        EditorView.updateListener.of(({ transactions }) => {
          const byUser = (change: Transaction) => change.annotation(Transaction.userEvent);
          if (transactions.some((change) => change.docChanged && byUser(change) !== "load"))
            onEdit();
        }),
      ],
    });
  }

  get code(): string {
    return this.view.state.doc.toString();
  }

  /** One step of the history, so that Undo brings the earlier text back. */
  set code(code: string) {
    if (code === this.code) return;
    this.view.dispatch({
      changes: { from: 0, to: this.view.state.doc.length, insert: code },
      selection: { anchor: 0 },
      annotations: isolateHistory.of("full"),
      userEvent: "load",
    });
    this.view.scrollDOM.scrollTo(0, 0);
  }

  mark(rows: Row[]): void {
    const marks = rows
      .filter((row) => row.from < row.to)
      .map(({ decision, message, from, to }) =>
        Decoration.mark({
          class: `finding ${decision}`,
          attributes: { title: `${decision}: ${message}` },
        }).range(from, to),
      );
    this.view.dispatch({ effects: this.findings.replace.of(Decoration.set(marks, true)) });
  }

  light(line: number | undefined): void {
    const { doc } = this.view.state;
    if (line === undefined) {
      this.view.dispatch({ effects: this.litLine.replace.of(Decoration.none) });
      return;
    }
    const { from } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    const lit = Decoration.set(Decoration.line({ class: "lit" }).range(from));
    this.view.dispatch({ effects: this.litLine.replace.of(lit) });

    // Only the editor scrolls: CodeMirror's own scrollIntoView would move the page too.
    const { top, bottom } = this.view.lineBlockAt(from);
    const scroller = this.view.scrollDOM;
    const shownTop = scroller.scrollTop - this.view.documentPadding.top;
    if (top < shownTop || bottom > shownTop + scroller.clientHeight) {
      scroller.scrollTop = top - scroller.clientHeight / 2;
    }
  }
}
