import { BackgroundAnalyzer } from "./background";
import { readSettings, showPolicyError, showWhatApplies, writeSettings } from "./controls";
import { byId, part } from "./dom";
import { Editor } from "./editor";
import { exampleOf, FIRST_EXAMPLE } from "./examples";
import { showTable, showTrace } from "./findings";
import { Lessons } from "./lessons";
import type { Shared } from "./link";
import { showOutput } from "./output";
import { Playback } from "./playback";
import type { ScanAnswer } from "./scan";
import { OPENING, policyInForce, type Settings } from "./settings";
import { copyLink, exportPolicy, putInAddress, sharedInAddress } from "./sharing";
import { timeline } from "./timeline";
import { showNoVerdict, showVerdict } from "./verdict";

const TYPING_PAUSE_MILLISECONDS = 150;

/** Joins the script and the policy to the analyzer, and its answer to the views. */
export class Playground {
  private readonly editor = new Editor(part("editor"), FIRST_EXAMPLE.code, () => this.typed());
  private readonly analyzer = new BackgroundAnalyzer((answer) => this.show(answer));
  private readonly lessons = new Lessons((code, settings) => this.load(code, settings));
  private readonly playback = new Playback((events) => {
    showTrace(events);
    this.editor.light(events.at(-1)?.line);
  });
  private typingTimer = 0;

  constructor() {
    part("policy").addEventListener("input", ({ target }) => {
      if (target instanceof HTMLTextAreaElement) this.typed();
      else this.changed();
    });
    part("copy-link").addEventListener("click", () => void copyLink(this.shared));
    part("export").addEventListener("click", () => exportPolicy(readSettings()));
    addEventListener("hashchange", () => {
      const shared = sharedInAddress();
      if (shared) this.load(shared.code, shared.settings);
      // A link to a section must not cost the learner their script at the next reload.
      else if (document.getElementById(location.hash.slice(1))) putInAddress(this.shared);
    });

    const { code, settings } = sharedInAddress() ?? { code: FIRST_EXAMPLE.code, settings: OPENING };
    this.editor.code = code;
    writeSettings(settings);
    this.scan();
  }

  private get shared(): Shared {
    return { code: this.editor.code, settings: readSettings() };
  }

  private load(code: string, settings?: Settings): void {
    this.editor.code = code;
    if (settings) writeSettings(settings);
    this.changed();
  }

  private typed(): void {
    this.outdate();
    showOutput(this.editor.code, false);
    this.typingTimer = window.setTimeout(() => this.changed(), TYPING_PAUSE_MILLISECONDS);
  }

  private changed(): void {
    this.scan();
    putInAddress(this.shared);
  }

  /** From here until the next answer, what is shown is about an earlier script or policy. */
  private outdate(): void {
    clearTimeout(this.typingTimer);
    this.analyzer.cancel();
    this.playback.pause();
    byId("export", HTMLButtonElement).disabled = true;
    part("playground").setAttribute("aria-busy", "true");
  }

  private scan(): void {
    this.outdate();
    const { code, settings } = this.shared;
    showWhatApplies(settings);
    this.lessons.show(exampleOf(code));
    showOutput(code, false);
    this.analyzer.request({ code, policy: policyInForce(settings) });
  }

  private show(answer: ScanAnswer): void {
    const { code } = this.editor;
    const scan = answer.kind === "scan" ? answer.scan : null;
    if (answer.kind === "scan") {
      showVerdict(answer.scan, exampleOf(code));
    } else if (answer.kind === "bad-policy") {
      showNoVerdict("No verdict", "The policy has an error, so nothing was scanned.");
    } else {
      showNoVerdict("No verdict", `The analyzer failed: ${answer.message}`);
    }
    showPolicyError(answer.kind === "bad-policy" ? answer.message : "");
    byId("export", HTMLButtonElement).disabled = !scan;
    showOutput(code, scan !== null && scan.verdict !== "allowed");
    showTable(scan);
    this.editor.mark(scan?.rows ?? []);
    this.playback.load(scan ? timeline(scan) : []);
    part("playground").setAttribute("aria-busy", "false");
  }
}
