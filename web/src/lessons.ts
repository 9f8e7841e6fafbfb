import { button, part, say } from "./dom";
import { exampleOf, EXAMPLES, type Example } from "./examples";
import { OPENING, type Settings } from "./settings";

/** Replaces the script, and the policy too if one is given. */
export type Load = (code: string, settings?: Settings) => void;

const EXEC_SCRIPT = 'exec("import " + "os")\nprint(os.listdir("/"))\n';

const EXEC_LESSON =
  "Line 1 hides an import in a string. With Resolve, the scan works out the text and judges it " +
  "as code. Try Reject and Ignore as well.";

const OWN_SCRIPT =
  "This script is yours. It is scanned in your browser and sent nowhere. What you type is saved " +
  "under My drafts, so you can open an example and come back.";

function codeOf(id: string): string {
  const example = EXAMPLES.find((candidate) => candidate.id === id);
  if (!example) throw new Error(`there is no example ${id}`);
  return example.code;
}

/** The examples' buttons, and the lessons that sit beside the policy's controls. */
export class Lessons {
  private readonly buttons = new Map<Example, HTMLElement>();
  private shown: Example | undefined | null = null;

  constructor(private readonly load: Load) {
    for (const example of EXAMPLES) {
      this.buttons.set(
        example,
        button("chip", example.title, () => load(example.code)),
      );
    }
    part("examples").append(...this.buttons.values());

    const trials: [string, string, Partial<Settings>][] = [
      ["try-denylist", codeOf("pathlib_read"), { mode: "denylist" }],
      ["try-computed", codeOf("computed"), { computed: "ignore" }],
      ["try-exec", EXEC_SCRIPT, { exec: "resolve" }],
    ];
    for (const [id, code, settings] of trials) {
      part(id).addEventListener("click", () => load(code, { ...OPENING, ...settings }));
    }
  }

  show(code: string): void {
    const example = exampleOf(code);
    say(
      part("example-lesson"),
      example?.lesson ?? (code === EXEC_SCRIPT ? EXEC_LESSON : OWN_SCRIPT),
    );
    // Making the buttons anew would take the focus from the one that was just pressed.
    if (example === this.shown) return;
    this.shown = example;
    for (const [its, chip] of this.buttons)
      chip.setAttribute("aria-pressed", String(its === example));
    const trials = Object.entries(example?.trials ?? {}).map(([label, settings]) =>
      button("try", label, () => this.load(code, { ...OPENING, ...settings })),
    );
    part("example-trials").replaceChildren(...trials);
  }
}
