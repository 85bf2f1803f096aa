// Ties the views, the slider and the player to the data that Python sends.

import * as backdrops from "./backdrops.js";
import { showSummary } from "./format.js";
import { isInside } from "./geometry.js";
import { drawContour, drawData, drawLoss, drawSurface, frameAt } from "./overlays.js";
import { Panel } from "./panel.js";
import { Player } from "./player.js";
import { flatFrame } from "./projection.js";
import { RateSlider } from "./slider.js";

// Our own reference, since st.plotly_chart overwrites window.Plotly.
const Plotly = await new Promise((resolve, reject) => {
  const src = new URL("../plotly/plotly.min.js", import.meta.url);
  const script = Object.assign(document.createElement("script"), { src, onerror: reject });
  script.onload = () => resolve(window.Plotly);
  document.head.append(script);
});

const DOUBLE_CLICK_MS = 400;

/** Undoes scene.py's `pack`, wherever it was used. */
function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(unpack);
  if (!("floats" in value)) return Object.fromEntries(Object.entries(value).map(([key, own]) => [key, unpack(own)]));
  const text = atob(value.floats);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const [floats, { width }] = [new Float64Array(bytes.buffer), value];
  return width
    ? Array.from({ length: floats.length / width }, (_, i) => floats.subarray(i * width, (i + 1) * width))
    : floats;
}

export default class Live {
  /** `send(changes)` reports what the user has done. */
  constructor(root, send) {
    Object.assign(this, { root, send });
    const find = (selector) => root.querySelector(selector);
    const redraw = () => this.requestDraw();
    const panel = (name, onMoved = redraw) => new Panel(find(`[data-testid=lsq-${name}]`), Plotly, onMoved);
    // The 3D overlay is drawn within Plotly's own frame, or it would trail the surface.
    this.panels = {
      line: panel("line"),
      loss: panel("loss"),
      contour: panel("contour"),
      surface: panel("surface", () => this.drawSolid()),
    };
    this.player = new Player(find(".lsq-player"), redraw);
    this.slider = new RateSlider(find(".lsq-rate"), (run) => this.showRun(run), send);
    this.verdict = find(".lsq-verdict");
    this.verdict.querySelector("button").onclick = () => this.send(this.run.fix.changes);
    this.logBox = find("[data-testid=lsq-loss] input");
    this.logBox.onchange = () => this.send({ log_loss: this.logBox.checked });
    this.panels.contour.plot.addEventListener("pointerdown", (event) => this.awaitClick(event), true);
    this.resizing = new ResizeObserver(() => {
      root.classList.toggle("lsq-stacked", getComputedStyle(find(".lsq-views")).order === "1");
    });
    this.resizing.observe(root);
  }

  /** Plotly covers the page while a button is down, so the release is caught on the window. */
  awaitClick(down) {
    const { plot, ready } = this.panels.contour;
    const released = (up) => {
      const corner = plot.getBoundingClientRect();
      const pixel = [up.clientX - corner.left, up.clientY - corner.top];
      const frame = flatFrame(plot);
      const still = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 4;
      if (still && isInside(pixel, frame.low, frame.high)) this.clicked(frame.toData(pixel));
    };
    if (ready && down.button === 0 && this.backdrop.kind === "descent")
      window.addEventListener("pointerup", released, { once: true });
  }

  /** On a zoomed map, a click may turn out to be half of the double-click that unzooms it. */
  clicked([x, y]) {
    const { contour } = this.panels;
    const [origin, across, up] = this.backdrop.starts;
    const start = Array.from(origin, (value, j) => value + x * across[j] + y * up[j]);
    if (this.click) {
      clearTimeout(this.click);
      this.click = null;
      contour.resetZoom();
    } else if (contour.isZoomed) {
      this.click = setTimeout(() => {
        this.click = null;
        this.send({ start });
      }, DOUBLE_CLICK_MS);
    } else this.send({ start });
  }

  update(data) {
    const { backdrop, run, slider, subject, logLoss, decimal } = unpack(data);
    Object.assign(this, { backdrop, subject, logLoss });
    const theme = (this.theme = backdrops.readTheme(this.root));
    this.root.classList.toggle("lsq-dark", theme.dark);
    this.root.classList.remove("lsq-loading");
    // Warnings above take room from the views, so that these still fit the window.
    const scrolled = this.root.closest("[data-testid=stMain]")?.scrollTop ?? 0;
    this.root.style.setProperty("--top", `${Math.round(this.root.getBoundingClientRect().top + scrolled)}px`);
    this.logBox.checked = logLoss;

    const { line, loss, contour, surface } = this.panels;
    const { data: view, map } = backdrop;
    const reference = view.ols ? (view.curve ? "dashed: OLS" : "grey: OLS") : "";
    line.caption(
      [reference, view.note].filter(Boolean).join("; "),
      view.curve ? "Data and fit" : "Predicted against actual",
    );
    loss.caption(backdrop.lossName);
    contour.caption(backdrop.kind === "descent" ? "click to set the start" : "");
    surface.caption(`${map.note}; drag to turn`);

    this.box = backdrops.surfaceBox(backdrop, run);
    const version = (...parts) => JSON.stringify([theme.text, ...parts]);
    line.show(subject, version(view.digest, backdrop.kind === "recursive"), () => backdrops.dataChart(backdrop, theme));
    contour.show(`${subject} ${map.coordinates}`, version(map.digest), () => backdrops.contourChart(backdrop, theme));
    surface.show(subject, version(map.digest, this.box), (width, height) =>
      backdrops.surfaceChart(backdrop, this.box, theme, width, height),
    );
    // During a drag, the thumb decides which run is shown, on whatever surface has just arrived.
    this.showRun(this.slider.update(slider, run.rate, decimal) ?? run);
  }

  showRun(run) {
    const { backdrop, logLoss, theme } = this;
    const isSame = run === this.run || (run.digest && run.digest === this.run?.digest);
    this.run = run;
    const lastStep = "cursor" in run ? this.slider.data.horizon : run.steps.at(-1);
    const ranges = backdrops.lossRanges(backdrop, run, lastStep, logLoss);
    this.panels.loss.show(
      `${this.subject} ${logLoss} ${backdrop.lossName}`,
      JSON.stringify([theme.text, ranges, backdrop.kind]),
      () => backdrops.lossChart(backdrop, ranges, logLoss, theme),
    );
    Object.assign(this.verdict.dataset, { status: run.status, tone: run.tone });
    this.verdict.querySelector("strong").textContent = run.headline;
    this.verdict.querySelector("span").textContent = run.detail;
    Object.assign(this.verdict.querySelector("button"), { hidden: !run.fix, textContent: run.fix?.label ?? "" });
    if (isSame) this.requestDraw();
    else this.player.load(run.steps, backdrop.kind, run.cursor);
  }

  requestDraw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      const { backdrop, run, panels, player } = this;
      showSummary(this.root, backdrop, run, Math.floor(frameAt(run, player.cursor)));
      if (panels.line.ready) drawData(panels.line, backdrop, run, player.cursor);
      if (panels.loss.ready) drawLoss(panels.loss, backdrop, run, player.cursor);
      if (panels.contour.ready) drawContour(panels.contour, backdrop, run, player.cursor);
      this.drawSolid();
    });
  }

  drawSolid() {
    if (this.panels.surface.ready)
      drawSurface(this.panels.surface, this.backdrop, this.run, this.player.cursor, this.box);
  }

  remove() {
    this.player.pause();
    clearTimeout(this.click);
    cancelAnimationFrame(this.request);
    this.resizing.disconnect();
    Object.values(this.panels).forEach((panel) => panel.remove());
  }
}
