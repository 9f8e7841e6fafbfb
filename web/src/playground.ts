import { BackgroundAnalyzer } from "./background";
import {
  offerBuiltIns,
  readSettings,
  showPolicyError,
  showWhatApplies,
  writeSettings,
} from "./controls";
import { byId, part } from "./dom";
import { Editor } from "./editor";
import { exampleOf, FIRST_EXAMPLE } from "./examples";
import { showFindings, showTrace } from "./findings";
import { Lessons } from "./lessons";
import { showOutput } from "./output";
import { Playback } from "./playback";
import { downloadPolicyFile, showPolicyFile } from "./policy_file";
import type { ScanAnswer } from "./scan";
import { OPENING, policyInForce, startingFrom, type Settings } from "./settings";
import { startCopyButton } from "./sharing";
import { timeline } from "./timeline";
import { showNoVerdict, showVerdict } from "./verdict";
import type { Work } from "./work";
import { WorkKeeper } from "./work_keeper";

const TYPING_PAUSE_MILLISECONDS = 150;

/** Joins the script and the policy to the analyzer, and its answer to the views. */
export class Playground {
  private readonly editor: Editor;
  private readonly analyzer = new BackgroundAnalyzer((answer) => this.show(answer));
  private readonly lessons = new Lessons((code, settings = this.settings) =>
    this.replace({ code, settings }),
  );
  private readonly keeper = new WorkKeeper(
    () => this.work,
    (work) => this.load(work),
  );
  private readonly playback = new Playback((events) => {
    showTrace(events);
    this.editor.light(events.at(-1)?.line);
  });
  private settings: Settings;
  private typingTimer = 0;

  constructor() {
    const { code, settings } = this.keeper.enter() ?? {
      code: FIRST_EXAMPLE.code,
      settings: OPENING,
    };
    this.editor = new Editor(part("editor"), code, {
      edited: () => this.typed(),
      loadUndone: (earlier) => this.replace({ ...this.work, ...earlier }, { undoable: false }),
    });
    this.settings = settings;
    offerBuiltIns();
    writeSettings(settings);

    part("policy").addEventListener("input", ({ target }) => this.controlChanged(target));
    part("export").addEventListener("click", () => downloadPolicyFile(this.settings));
    startCopyButton(() => {
      this.keeper.updateAddress();
      return this.work;
    });
    this.scan();
  }

  private get work(): Work {
    return { code: this.editor.code, settings: this.settings };
  }

  private controlChanged(control: EventTarget | null): void {
    if (control instanceof HTMLSelectElement) {
      return this.replace({ code: this.editor.code, settings: startingFrom(control.value) });
    }
    this.settings = readSettings();
    if (control instanceof HTMLTextAreaElement) return this.typed();
    this.keeper.switched();
    this.changed();
  }

  private load({ code, settings }: Work, { undoable = true } = {}): void {
    if (undoable) this.editor.load(code, { from: this.settings, to: settings });
    this.settings = settings;
    writeSettings(settings);
    this.scan();
  }

  private replace(work: Work, options?: { undoable: boolean }): void {
    this.load(work, options);
    this.keeper.replaced();
    this.keeper.updateAddress();
  }

  private typed(): void {
    this.keeper.typed();
    this.outdate();
    this.typingTimer = window.setTimeout(() => this.changed(), TYPING_PAUSE_MILLISECONDS);
  }

  private changed(): void {
    this.scan();
    this.keeper.updateAddress();
  }

  /** The replay goes at once. The verdict and the table stay until the next answer, or fade. */
  private outdate(): void {
    const { code } = this.editor;
    clearTimeout(this.typingTimer);
    this.analyzer.cancel();
    this.playback.load([]);
    this.lessons.show(code);
    showOutput(code, null);
    byId("export", HTMLButtonElement).disabled = true;
    part("playground").setAttribute("aria-busy", "true");
  }

  private scan(): void {
    this.outdate();
    showWhatApplies(this.settings);
    showPolicyFile(this.settings);
    this.analyzer.request({ code: this.editor.code, policy: policyInForce(this.settings) });
  }

  private show(answer: ScanAnswer): void {
    const { code } = this.editor;
    const scan = answer.kind === "scan" ? answer.scan : null;
    if (answer.kind === "scan") {
      showVerdict(answer.scan, exampleOf(code));
    } else if (answer.kind === "bad-policy") {
      showNoVerdict("The policy has an error, so nothing was scanned.");
    } else {
      showNoVerdict(`The analyzer failed: ${answer.message}`);
    }
    showPolicyError(answer.kind === "bad-policy" ? answer.message : "");
    byId("export", HTMLButtonElement).disabled = !scan;
    showOutput(code, scan);
    showFindings(scan);
    this.editor.mark(scan?.rows ?? []);
    this.playback.load(scan ? timeline(scan) : []);
    part("playground").setAttribute("aria-busy", "false");
  }
}
