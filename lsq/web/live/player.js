// Play, pause, step and scrub along the current run.

import { formatCount } from "./format.js";

const SECONDS = 7;

export class Player {
  constructor(root, onMoved) {
    Object.assign(this, { root, onMoved, cursor: 0, playing: false });
    this.range = root.querySelector("input");
    this.button = root.querySelector(".lsq-play");
    this.button.onclick = () => (this.playing ? this.stopAt(Math.round(this.cursor)) : this.play());
    this.range.oninput = () => this.stopAt(Number(this.range.value));
    root.querySelector(".lsq-back").onclick = () => this.stopAt(Math.ceil(this.cursor) - 1);
    root.querySelector(".lsq-forward").onclick = () =>
      this.stopAt(this.cursor < this.last ? Math.floor(this.cursor) + 1 : 0);
  }

  get last() {
    return this.steps.length - 1;
  }

  load(steps, kind, cursor = steps.length - 1) {
    Object.assign(this, { steps, kind });
    this.root.hidden = kind === "direct";
    this.range.max = this.last;
    this.stopAt(cursor);
  }

  stopAt(cursor) {
    this.pause();
    this.moveTo(cursor);
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.playing = false;
    this.button.textContent = "Play";
  }

  play(seconds = SECONDS) {
    // Most of a descent happens in its first steps, so those are played slowly.
    const power = this.kind !== "recursive" && this.last > 20 ? 2.5 : 1;
    const duration = 1000 * Math.min(seconds, this.last / 2);
    const resumed = this.cursor < this.last ? (this.cursor / this.last) ** (1 / power) : 0;
    const began = performance.now() - resumed * duration;
    const advance = () => {
      const share = (performance.now() - began) / duration;
      if (!(share < 1)) return this.stopAt(this.last);
      this.moveTo(this.last * share ** power);
      this.request = requestAnimationFrame(advance);
    };
    this.playing = true;
    this.button.textContent = "Pause";
    advance();
  }

  moveTo(cursor) {
    this.cursor = Math.min(Math.max(cursor, 0), this.last);
    const unit = { recursive: "row", race: "pass" }[this.kind] ?? "step";
    const step = this.steps[Math.floor(this.cursor)];
    const text = `${unit} ${formatCount(step)} of ${formatCount(this.steps.at(-1))}`;
    this.midway = this.cursor < this.last ? { unit, step } : null;
    this.range.value = Math.floor(this.cursor);
    this.range.setAttribute("aria-valuetext", text);
    this.root.querySelector("output").textContent = text;
    this.onMoved();
  }
}
