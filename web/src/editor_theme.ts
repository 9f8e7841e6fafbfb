// The editor's colours and spacing. Its shadow root keeps the page's style sheet out.
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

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
    textUnderlineOffset: "6px",
  };
}

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "1.75" },
  ".cm-content": { padding: "10px 0", caretColor: "var(--ink)" },
  ".cm-line": { padding: "0 16px 0 10px" },
  ".cm-gutters": { background: "var(--card)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "40px", padding: "0 10px 0 8px" },
  ".cm-specialChar": { color: "var(--bad)" },
  ".lit": { background: "var(--accent-wash)", boxShadow: "inset 3px 0 var(--accent)" },
  ".finding.allowed": marked("good", "solid"),
  ".finding.refused": marked("bad", "wavy"),
  ".finding.skipped": marked("warn", "dashed"),
});

export const editorTheme = [syntaxHighlighting(colours), theme];
