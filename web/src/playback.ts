import { byId, part, say } from "./dom";
import { clockTime, REPLAY_SECONDS, type ScanEvent } from "./timeline";

const TICK_MILLISECONDS = 100;

/** The replay's clock and its controls. It rests at the end, where the whole scan is shown. */
export class Playback {
  private events: ScanEvent[] = [];
  private second = REPLAY_SECONDS;
  private reached = -1;
  private timer: number | null = null;
  private sliderHeld = false;
  private readonly slider = byId("time", HTMLInputElement);
  private readonly speed = byId("speed", HTMLSelectElement);

  /** `onReach` gets the events up to the present, whenever those change. */
  constructor(private readonly onReach: (events: ScanEvent[]) => void) {
    part("play").addEventListener("click", () =>
      this.timer === null ? this.play() : this.pause(),
    );
    part("step").addEventListener("click", () => this.step());
    part("restart").addEventListener("click", () => this.seek(0));
    this.slider.addEventListener("input", () => this.seek(this.slider.valueAsNumber));
    this.slider.addEventListener("pointerdown", () => (this.sliderHeld = true));
    // The pointer can be let go anywhere, even outside the window.
    for (const type of ["pointerup", "pointercancel", "blur"]) {
      addEventListener(type, () => (this.sliderHeld = false));
    }
  }

  /** With no events, there is nothing to replay and the controls are off. */
  load(events: ScanEvent[]): void {
    this.events = events;
    this.reached = -1;
    byId("playback", HTMLFieldSetElement).disabled = events.length === 0;
    this.seek(REPLAY_SECONDS);
  }

  private pause(): void {
    if (this.timer !== null) clearInterval(this.timer);
    this.setTimer(null);
  }

  private play(): void {
    if (this.second === REPLAY_SECONDS) this.seek(0);
    let last = performance.now();
    const tick = () => {
      const now = performance.now();
      const elapsed = ((now - last) / 1000) * Number(this.speed.value);
      if (!this.sliderHeld) this.seek(this.second + elapsed);
      last = now;
    };
    this.setTimer(window.setInterval(tick, TICK_MILLISECONDS));
  }

  private setTimer(timer: number | null): void {
    this.timer = timer;
    part("play").dataset.playing = String(timer !== null);
    say(part("play-label"), timer === null ? "Play" : "Pause");
  }

  /** From the end, a step starts over. */
  private step(): void {
    this.pause();
    this.seek(this.events[this.reached]?.second ?? 0);
  }

  private seek(second: number): void {
    this.second = Math.min(second, REPLAY_SECONDS);
    if (this.second === REPLAY_SECONDS) this.pause();
    this.slider.valueAsNumber = Math.floor(this.second);
    this.slider.setAttribute("aria-valuetext", `${Math.floor(this.second)} of 60 seconds`);
    say(part("clock"), clockTime(this.second));

    const past = this.events.filter((event) => event.second <= this.second);
    if (past.length === this.reached) return;
    this.reached = past.length;
    this.onReach(past);
  }
}
