// The learning-rate slider, its zones and ticks, and the box for an exact value.

import { element, formatNumber } from "./format.js";

const KEY_PAUSE_MS = 300;

/** So that every rate under a limit as shown is under the true one. */
function roundedDown(value, digits) {
  const unit = 10 ** (Math.floor(Math.log10(value)) - digits + 1);
  return Math.floor(value / unit + 1e-9) * unit;
}

export class RateSlider {
  /** `preview(run)` is called for every move; `commit(changes)` when the user has settled. */
  constructor(root, preview, commit) {
    Object.assign(this, { root, commit, unsent: false });
    this.range = root.querySelector("input[type=range]");
    this.box = root.querySelector("input[type=text]");
    this.range.oninput = () => {
      this.unsent = true;
      if (!this.isAwaited) preview(this.underThumb());
    };
    this.range.onpointerup = this.range.onpointercancel = this.range.onblur = () => this.release();
    this.range.onchange = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.release(), KEY_PAUSE_MS);
    };
    this.box.oninput = () => (this.typing = true);
    this.box.onblur = () => (this.typing = false);
    this.box.onchange = () => {
      this.typing = false;
      commit({ typedRate: this.box.value.trim() });
    };
    root.querySelector(".lsq-fastest").onclick = () => commit({ rate: this.data.best });
  }

  underThumb() {
    const run = this.data.runAt(Number(this.range.value));
    this.showRate(run.rate);
    return run;
  }

  release() {
    // The thumb stands for a rate on a surface whose rates have yet to come.
    this.isReleased = this.isAwaited;
    if (this.isAwaited) return;
    const { unsent } = this;
    this.unsent = false;
    if (unsent) this.commit({ rate: this.data.rates[this.range.value] });
  }

  /** From 0 at the left end to 1 at the right. */
  position(rate) {
    const [low, high] = [this.data.rates[0], this.data.rates.at(-1)];
    return Math.min(Math.max(Math.log(rate / low) / Math.log(high / low), 0), 1);
  }

  showRate(rate) {
    const zone = this.data.zones[this.data.borders.filter((border) => rate > border).length];
    this.range.setAttribute("aria-valuetext", `${formatNumber(rate, 3)}, ${zone}`);
    this.showInBox(rate);
  }

  showInBox(rate) {
    if (!this.typing) this.box.value = formatNumber(rate, 9).replace(".", this.decimal);
  }

  /** Returns the run under the thumb if the user is in the middle of moving it. */
  update(data, rate, decimal) {
    this.root.hidden = !data;
    if (!data) {
      this.unsent = false;
      return null;
    }
    Object.assign(this, { decimal, isAwaited: Boolean(data.isAwaited) });
    this.root.ariaBusy = this.isAwaited;
    this.range.disabled = this.isAwaited && !this.data;
    if (this.isAwaited) {
      this.showInBox(rate);
      return null;
    }
    const share = this.range.value / this.range.max;
    this.data = data;
    this.range.max = data.rates.length - 1;
    this.range.value = Math.round((this.unsent ? share : this.position(rate)) * this.range.max);
    this.showZones();
    if (this.unsent) {
      const run = this.underThumb();
      if (this.isReleased) this.release();
      return run;
    }
    this.isReleased = false;
    this.showRate(rate);
    return null;
  }

  showZones() {
    const { data } = this;
    const edges = [0, ...data.borders.map((border) => this.position(border)), 1];
    const zones = data.zones.map((name, i) => {
      const share = edges[i + 1] - edges[i];
      const zone = Object.assign(element("span", share > 0.055 ? name : ""), { title: name });
      Object.assign(zone.style, { width: `${100 * share}%`, borderColor: `var(--${name})` });
      return zone;
    });
    this.root.querySelector(".lsq-zones").replaceChildren(...zones);

    const [fastest, limit] = this.root.querySelector(".lsq-ticks").children;
    // As few digits as tell the two apart.
    const digits = Math.min(Math.max(Math.ceil(-Math.log10(1 - data.best / data.limit)) + 1 || 0, 3), 7);
    fastest.hidden = !data.best;
    fastest.textContent = data.isFastest
      ? `fastest ${formatNumber(data.best ?? NaN, digits)}`
      : `best seen ${formatNumber(data.best ?? NaN, 3)}`;
    fastest.style.right = `${100 * (1 - this.position(data.best))}%`;
    limit.textContent = data.limit
      ? `limit ${formatNumber(roundedDown(data.limit, digits), digits)}`
      : "zones as observed";
    limit.classList.toggle("lsq-observed", !data.limit);
    limit.style.left = data.limit ? `${100 * this.position(data.limit)}%` : "";
  }
}
