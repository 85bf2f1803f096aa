// Ties the views, the slider, the player and the user's own line to the data that Python sends.
import * as backdrops from "./backdrops.js";
import { readTheme } from "./colours.js";
import { FlatPanel } from "./flat.js";
import { formatNumber, legendKey, showSummary } from "./format.js";
import { Hand } from "./hand.js";
import { arrivals, partFor } from "./later.js";
import { Model } from "./model.js";
import { at, drawCost, drawData, drawDescent, frameAt } from "./overlays.js";
import { Player } from "./player.js";
import { RateSlider } from "./slider.js";
import { SolidPanel } from "./solid.js";
import { unpack } from "./unpack.js";

const REPLAY_SECONDS = 2.5;

export default class Live {
  /** `report(changes)` tells what the user has done. */
  constructor(root, report) {
    Object.assign(this, { root });
    const send = (changes) => {
      this.fromPython = null;
      report(changes);
    };
    const find = (selector) => root.querySelector(selector);
    const redraw = () => this.requestDraw();
    const panel = (Kind, name) => new Kind(find(`[data-testid=lsq-${name}]`), redraw);
    this.panels = {
      line: panel(FlatPanel, "line"),
      loss: panel(FlatPanel, "loss"),
      contour: panel(FlatPanel, "contour"),
      // Drawn at once, or the overlay would trail the surface as it turns.
      surface: new SolidPanel(find("[data-testid=lsq-surface]"), () => this.drawSolid()),
    };
    this.player = new Player(find(".lsq-player"), redraw);
    this.slider = new RateSlider(find(".lsq-rate"), (run) => this.showRun(run), send);
    this.hand = new Hand(this.panels, redraw, (start, isDragged) => {
      this.replaysNext = isDragged && this.backdrop.takesStart;
      send({ start });
    });
    this.verdict = find(".lsq-verdict");
    this.verdict.querySelector("button").onclick = () => send(this.run.fix.changes);
    this.logBox = find("[data-testid=lsq-loss] input");
    this.logBox.onchange = () => send({ log_loss: this.logBox.checked });
    for (const [name, { figure }] of Object.entries(this.panels))
      figure.querySelector(".lsq-enlarge").onclick = () => this.enlarge(this.large === name ? "" : name);
    const { line } = this.panels;
    for (const type of ["pointermove", "pointerleave"])
      line.area.addEventListener(type, (event) => {
        line.pointer = type === "pointermove" ? line.pixelOf(event) : null;
        redraw();
      });
    this.resizing = new ResizeObserver(() => {
      root.classList.toggle("lsq-stacked", getComputedStyle(find(".lsq-views")).order === "1");
    });
    this.resizing.observe(root);
    // Parts that come while a message is on its way belong to what that message replaces.
    this.onPart = () => this.fromPython && this.withLaterParts();
    arrivals.addEventListener("part", this.onPart);
  }

  enlarge(name) {
    this.large = this.root.querySelector(".lsq-views").dataset.large = name;
    for (const [own, { figure }] of Object.entries(this.panels)) {
      figure.classList.toggle("lsq-large", own === name);
      figure.querySelector(".lsq-enlarge").ariaPressed = own === name;
    }
  }

  update({ sliderKey, ...packed }) {
    this.fromPython = { sliderKey, data: unpack(packed) };
    this.withLaterParts();
  }

  withLaterParts() {
    const { sliderKey, data } = this.fromPython;
    const [swept, runs] = [partFor("slider", sliderKey), []];
    const slider = swept && { ...swept, runAt: (i) => (runs[i] ??= unpack(swept.runs[i])) };
    data.run.fix = partFor("fix", data.run.digest);
    this.show({ ...data, slider: sliderKey && (slider ?? { isAwaited: true }) });
  }

  show({ backdrop, run, slider, subject, logLoss, decimal }) {
    // Without steps to watch, the data matters most.
    if ((backdrop.kind === "direct") !== (this.backdrop?.kind === "direct"))
      this.enlarge(backdrop.kind === "direct" ? "line" : "");
    if (backdrop.map.digest !== this.backdrop?.map.digest && !this.hand.isDragging) this.hand.drop();
    Object.assign(this, { backdrop, subject, logLoss, model: new Model(backdrop.model), theme: readTheme(this.root) });
    const { data, map, slice } = backdrop;
    map.inFileUnits =
      map.isScaled &&
      map.names.map((name, i) => `${name} ${formatNumber(slice.coefficients[0][map.axes[i]], 3)}`).join(", ");
    this.hand.update(backdrop, this.model);
    this.root.classList.remove("lsq-loading");
    // Warnings above take room from the views, so that these still fit the window.
    const scrolled = this.root.closest("[data-testid=stMain]")?.scrollTop ?? window.scrollY;
    this.root.style.setProperty("--top", `${Math.round(this.root.getBoundingClientRect().top + scrolled)}px`);
    this.logBox.checked = logLoss;
    this.showCaptions();
    // During a drag, the thumb decides which run is shown, on whatever surface has just arrived.
    this.showRun(this.slider.update(slider, run.rate, decimal) ?? run);

    const { theme, panels } = this;
    const version = (...parts) => JSON.stringify([theme.dark, ...parts]);
    panels.line.show(subject, version(data.digest, backdrop.kind === "recursive"), () =>
      backdrops.dataChart(backdrop, theme),
    );
    panels.contour.show(`${subject} ${map.isScaled} ${map.axes}`, version(map.digest), () =>
      backdrops.mapChart(map, theme),
    );
    // The surface is the slowest to paint, so it follows once the rest is on screen.
    const box = backdrops.surfaceBox(backdrop, run);
    this.isSurfaceStale = version(map.digest, box) !== panels.surface.version;
    this.paintSurface = () => {
      this.isSurfaceStale = false;
      panels.surface.show(subject, version(map.digest, box), () => ({ map, box, theme }));
    };
  }

  showCaptions() {
    const { data, map, costName, takesStart } = this.backdrop;
    const { line, loss, contour, surface } = this.panels;
    const keys = data.levels.filter(([name]) => name).map((level) => legendKey(...level));
    const notes = [
      data.leastSquares && `${data.along ? "dashed" : "grey"}: least squares`,
      data.used < data.x.length && "hollow: held out",
      data.note,
    ];
    line.caption([...keys, notes.filter(Boolean).join("; ")], data.along ? "Data and fit" : "Predicted against actual");
    loss.caption(costName);
    contour.caption(takesStart ? "click to set the start" : "each point is a fit");
    surface.caption(`${map.note}; drag to turn`);
  }

  showRun(run) {
    const { backdrop, logLoss, theme, player } = this;
    const isSame = run === this.run || (run.digest && run.digest === this.run?.digest);
    this.run = run;
    Object.assign(this.verdict.dataset, { status: run.status, tone: run.tone });
    this.verdict.querySelector("strong").textContent = run.headline;
    this.verdict.querySelector("span").textContent = run.detail;
    Object.assign(this.verdict.querySelector("button"), { hidden: !run.fix, textContent: run.fix?.label ?? "" });
    this.requestDraw();
    if (!isSame) {
      if (this.hand.isHeld && !this.hand.isUnsent) this.hand.drop();
      player.load(run.steps, backdrop.kind, run.cursor);
      if (this.replaysNext && !matchMedia("(prefers-reduced-motion)").matches) player.play(REPLAY_SECONDS);
      this.replaysNext = false;
    }
    const axes = backdrops.costAxes(
      backdrop,
      run,
      "cursor" in run ? this.slider.data.horizon : run.steps.at(-1),
      logLoss,
    );
    this.panels.loss.show(
      `${this.subject} ${logLoss} ${backdrop.costName}`,
      JSON.stringify([theme.dark, axes]),
      () => ({ ...axes, theme }),
    );
  }

  requestDraw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      const { backdrop, run, model, panels } = this;
      if (!run) return;
      const [{ cursor, midway }, hand] = [this.player, this.hand.state];
      const frame = Math.floor(frameAt(run, cursor));
      showSummary(this.root, backdrop, run, frame, run.path[Math.floor(cursor)][2], midway);
      if (panels.line.frame) {
        drawData(panels.line, backdrop, model, run, cursor, hand);
        this.hand.place(at(run.solutions, frameAt(run, cursor)), at(run.path, cursor), hand);
      }
      if (panels.loss.frame) drawCost(panels.loss, backdrop, run, cursor, hand);
      if (panels.contour.frame) drawDescent(panels.contour, backdrop, run, cursor, hand);
      if (this.isSurfaceStale) this.timer = setTimeout(() => this.paintSurface());
      else this.drawSolid();
    });
  }

  drawSolid() {
    const { surface } = this.panels;
    if (surface.frame && !this.isSurfaceStale)
      drawDescent(surface, this.backdrop, this.run, this.player.cursor, this.hand.state);
  }

  remove() {
    this.player.pause();
    clearTimeout(this.timer);
    cancelAnimationFrame(this.request);
    this.resizing.disconnect();
    arrivals.removeEventListener("part", this.onPart);
    Object.values(this.panels).forEach((panel) => panel.remove());
  }
}
