// The learning-rate slider, its zones and ticks, and the box for an exact value.

import { element, formatNumber } from "./format.js";

const KEY_PAUSE_MS = 300;

export class RateSlider {
  /** `preview(run)` is called for every move; `commit(changes)` when the user has settled. */
  constructor(root, preview, commit) {
    Object.assign(this, { root, commit, held: false, unsent: false });
    this.range = root.querySelector("input[type=range]");
    this.box = root.querySelector("input[type=text]");
    this.range.oninput = () => {
      const run = this.data.runs[this.range.value];
      this.unsent = true;
      this.showRate(run.rate);
      preview(run);
    };
    this.range.onpointerdown = () => (this.held = true);
    this.range.onpointerup = this.range.onpointercancel = () => this.release();
    this.range.onchange = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.release(), KEY_PAUSE_MS);
    };
    this.box.oninput = () => this.box.setCustomValidity("");
    this.box.onchange = () => this.useTyped();
    root.querySelector(".lsq-fastest").onclick = () => commit({ rate: this.data.fastest });
  }

  get busy() {
    return this.held || this.unsent;
  }

  release() {
    const { unsent } = this;
    this.held = this.unsent = false;
    if (unsent) this.commit({ rate: this.data.runs[this.range.value].rate, ...this.data.steady });
  }

  useTyped() {
    const text = this.box.value.trim().replace(",", ".").replace("−", "-");
    const valid = text === "" || (Number(text) > 0 && Number(text) < 1e300);
    this.box.setAttribute("aria-invalid", !valid);
    this.box.setCustomValidity(valid ? "" : "Type a positive number, such as 0.01 or 1e-4.");
    if (this.box.reportValidity()) this.commit({ rate: text ? Number(text) : null });
  }

  /** From 0 at the left end to 1 at the right. */
  position(rate) {
    const [low, high] = [this.data.runs[0].rate, this.data.runs.at(-1).rate];
    return Math.min(Math.max(Math.log(rate / low) / Math.log(high / low), 0), 1);
  }

  showRate(rate) {
    const zone = this.data.zones[this.data.borders.filter((border) => rate > border).length];
    this.range.setAttribute("aria-valuetext", `${formatNumber(rate, 3)}, ${zone}`);
    this.box.value = formatNumber(rate, 9);
    this.box.setAttribute("aria-invalid", false);
  }

  update(data, rate) {
    this.root.hidden = !data;
    if (!data) return;
    this.data = data;
    this.range.max = data.runs.length - 1;
    this.range.value = Math.round(this.position(rate) * this.range.max);
    this.showRate(rate);

    const edges = [0, ...data.borders.map((border) => this.position(border)), 1];
    const zones = data.zones.map((name, i) => {
      const share = edges[i + 1] - edges[i];
      const zone = Object.assign(element("span", share > 0.055 ? name : ""), { title: name });
      Object.assign(zone.style, { width: `${100 * share}%`, borderColor: `var(--${name})` });
      return zone;
    });
    this.root.querySelector(".lsq-zones").replaceChildren(...zones);

    const [fastest, limit] = this.root.querySelector(".lsq-ticks").children;
    fastest.textContent = data.limit
      ? `fastest ${formatNumber(data.fastest, 6)}`
      : `best seen ${formatNumber(data.fastest, 3)}`;
    fastest.style.right = `${100 * (1 - this.position(data.fastest))}%`;
    limit.textContent = data.limit ? `limit ${formatNumber(data.limit, 6)}` : "zones as observed";
    limit.classList.toggle("lsq-observed", !data.limit);
    limit.style.left = data.limit ? `${100 * this.position(data.limit)}%` : "";
  }
}
