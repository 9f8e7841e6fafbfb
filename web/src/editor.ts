import {
  defaultKeymap,
  history,
  historyKeymap,
  invertedEffects,
  isolateHistory,
} from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { indentUnit } from "@codemirror/language";
import { StateEffect, StateField, type Transaction } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  type DecorationSet,
} from "@codemirror/view";
import { part } from "./dom";
import { editorTheme } from "./editor_theme";
import { pasteLimit } from "./paste_limit";
import type { Row } from "./scan";
import { sameSettings, type Settings } from "./settings";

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

/** The policy before and after a load. It rides in the history, so that Undo restores it too. */
interface PolicyChange {
  from: Settings;
  to: Settings;
}

const loaded = StateEffect.define<PolicyChange>();

function policyChangeOf({ effects }: Transaction): PolicyChange | undefined {
  return effects.find((effect) => effect.is(loaded))?.value;
}

const undoableLoads = invertedEffects.of((transaction) => {
  const change = policyChangeOf(transaction);
  return change ? [loaded.of({ from: change.to, to: change.from })] : [];
});

interface Listener {
  edited(): void;
  /** Undo or Redo went past a load. The settings are given if that load had changed them. */
  loadUndone(restored: { settings?: Settings }): void;
}

function tell(listener: Listener, transaction: Transaction): void {
  if (transaction.isUserEvent("load")) return;
  const change = policyChangeOf(transaction);
  if (change)
    listener.loadUndone(sameSettings(change.from, change.to) ? {} : { settings: change.to });
  else if (transaction.docChanged) listener.edited();
}

export class Editor {
  private readonly findings = layer();
  private readonly litLine = layer();
  private readonly view: EditorView;

  constructor(host: HTMLElement, code: string, listener: Listener) {
    this.view = new EditorView({
      // In a shadow root CodeMirror needs no <style> element, which the page's CSP forbids.
      parent: host.attachShadow({ mode: "open" }),
      doc: code,
      extensions: [
        lineNumbers(),
        EditorView.lineWrapping,
        highlightSpecialChars(),
        history(),
        undoableLoads,
        // Tab is left unbound, so that it moves on to the next control.
        keymap.of([...defaultKeymap, ...historyKeymap]),
        pythonLanguage,
        indentUnit.of("    "),
        editorTheme,
        pasteLimit(part("editor-error")),
        this.findings.field,
        this.litLine.field,
        EditorView.contentAttributes.of({ "aria-label": "Python script", tabindex: "0" }),
        EditorView.updateListener.of(({ transactions }) => {
          for (const transaction of transactions) tell(listener, transaction);
        }),
      ],
    });
  }

  get code(): string {
    return this.view.state.doc.toString();
  }

  /** One step of the history, so that Undo brings back the earlier script and policy. */
  load(code: string, policy: PolicyChange): void {
    const isNew = code !== this.code;
    if (!isNew && sameSettings(policy.from, policy.to)) return;
    const replacement = { from: 0, to: this.view.state.doc.length, insert: code };
    this.view.dispatch({
      ...(isNew && { changes: replacement, selection: { anchor: 0 } }),
      effects: loaded.of(policy),
      annotations: isolateHistory.of("full"),
      userEvent: "load",
    });
    if (isNew) this.view.scrollDOM.scrollTo(0, 0);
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
