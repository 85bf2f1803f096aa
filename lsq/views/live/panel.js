// One view: a still Plotly chart with an SVG overlay for whatever moves. Redrawing Plotly is too slow for a drag.

import { element } from "./format.js";
import { afterSolidFrames, cameraOf } from "./projection.js";

const SVG = "http://www.w3.org/2000/svg";
const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false };
const LAYERS = [
  "guide",
  "faint",
  "points",
  "residuals",
  "ahead",
  "halo",
  "path",
  "thin",
  "dots",
  "arrow",
  "start",
  "optimum",
  "head",
];

export class Panel {
  constructor(figure, Plotly, onMoved) {
    Object.assign(this, { figure, Plotly, onMoved, zoom: {}, ready: false });
    this.stage = element("div", "", "lsq-stage");
    this.plot = element("div", "", "lsq-plot");
    this.unzoom = Object.assign(element("button", "Reset zoom", "lsq-button lsq-unzoom"), { hidden: true });
    this.unzoom.onclick = () => this.resetZoom();
    const overlay = document.createElementNS(SVG, "svg");
    overlay.setAttribute("class", "lsq-overlay");
    overlay.setAttribute("aria-hidden", "true");
    const add = (tag) => overlay.appendChild(document.createElementNS(SVG, tag));
    this.layers = Object.fromEntries(LAYERS.map((name) => [name, add("path")]));
    LAYERS.forEach((name) => this.layers[name].setAttribute("class", name));
    this.labels = [add("text"), add("text")];
    this.stage.append(this.plot, overlay, this.unzoom);
    figure.append(this.stage);
    this.resizing = new ResizeObserver(() => this.redraw());
    this.resizing.observe(this.stage);
  }

  /** Plotly redraws only when `version` changes, and zoom is dropped only when `subject` does. */
  show(subject, version, build) {
    if (subject !== this.subject) this.zoom = {};
    const changed = subject !== this.subject || version !== this.version;
    Object.assign(this, { subject, version, build });
    if (changed) this.drawn = null;
    return this.redraw();
  }

  async redraw() {
    const [width, height] = [this.stage.clientWidth, this.stage.clientHeight];
    if (!this.build || !width || !height || this.drawn === `${width} ${height}`) return;
    this.drawn = `${width} ${height}`;
    const { data, layout } = this.build(width, height);
    for (const [axis, range] of Object.entries(this.zoom)) layout[axis].range = [...range];
    if (layout.scene) layout.scene.camera = cameraOf(this.plot) ?? layout.scene.camera;
    this.unzoom.hidden = !this.isZoomed;
    await this.Plotly.react(this.plot, data, { ...layout, width, height }, CONFIG);
    if (this.removed) return;
    if (!this.ready) this.listen();
    this.ready = true;
    afterSolidFrames(this.plot, this.onMoved);
    this.onMoved();
  }

  listen() {
    this.plot.on("plotly_relayout", (change) => {
      for (const axis of ["xaxis", "yaxis"]) {
        if (Object.keys(change).some((key) => key.startsWith(`${axis}.range`))) {
          this.zoom[axis] = [...this.plot.layout[axis].range];
          this.unzoom.hidden = false;
        }
      }
      this.onMoved();
    });
    this.plot.on("plotly_relayouting", this.onMoved);
    this.plot.on("plotly_doubleclick", () => this.resetZoom());
  }

  get isZoomed() {
    return Object.keys(this.zoom).length > 0;
  }

  resetZoom() {
    [this.zoom, this.drawn] = [{}, null];
    this.redraw();
  }

  caption(note, title) {
    this.figure.querySelector("figcaption span").textContent = note;
    if (title) this.figure.querySelector("figcaption b").textContent = title;
  }

  /** `shapes` holds SVG path data by layer. Each label is [text, x, y, anchor]. */
  draw(shapes, labels = []) {
    for (const [name, path] of Object.entries(this.layers)) {
      if (path.getAttribute("d") !== (shapes[name] ?? "")) path.setAttribute("d", shapes[name] ?? "");
    }
    this.labels.forEach((node, i) => {
      const [text, x, y, anchor] = labels[i] ?? ["", 0, 0];
      node.textContent = text;
      Object.entries({ x, y, "text-anchor": anchor ?? "middle" }).forEach(([key, value]) =>
        node.setAttribute(key, value),
      );
    });
  }

  remove() {
    this.removed = true;
    this.resizing.disconnect();
    this.Plotly.purge(this.plot);
    this.stage.remove();
  }
}
