// One view: a canvas for what holds still, and an SVG overlay for what moves.
import { element } from "./format.js";

const SVG = "http://www.w3.org/2000/svg";
export const LETTER_WIDTH = 6.2; // of a label, in pixels
const LINE_HEIGHT = 11;

function add(parent, tag, className = "") {
  const node = parent.appendChild(document.createElementNS(SVG, tag));
  if (className) node.setAttribute("class", className);
  return node;
}

/** A label is [text, x, y, anchor]. None is let past the sides. */
function placed([text, x, y, anchor = "middle"], width) {
  const size = LETTER_WIDTH * text.length;
  const before = { start: 0, middle: size / 2, end: size }[anchor];
  const left = Math.max(Math.min(x - before, width - size - 1), 1);
  return { text, anchor, x: left + before, y, left, right: left + size };
}

export function overlap(first, second, width) {
  const [one, other] = [placed(first, width), placed(second, width)];
  return one.left < other.right && other.left < one.right && Math.abs(one.y - other.y) < LINE_HEIGHT;
}

function writeLabels(group, labels, width) {
  while (group.children.length > labels.length) group.lastChild.remove();
  labels.forEach((label, i) => {
    const node = group.children[i] ?? add(group, "text");
    const { text, x, y, anchor } = placed(label, width);
    const place = { x, y, "text-anchor": anchor };
    if (node.textContent !== text) node.textContent = text;
    for (const [key, value] of Object.entries(place)) node.setAttribute(key, value);
  });
}

/** A subclass has `paint(context, chart)`, which sets `frame` and returns the axes' labels. */
export class Panel {
  constructor(figure, onMoved) {
    Object.assign(this, { figure, onMoved, layers: new Map() });
    this.stage = figure.appendChild(element("div", "", "lsq-stage"));
    this.canvas = this.stage.appendChild(element("canvas", "", "lsq-plot"));
    this.axes = add(this.stage, "svg", "lsq-axes");
    const overlay = add(this.stage, "svg", "lsq-overlay");
    [this.shapes, this.labels] = [add(overlay, "g"), add(overlay, "g")];
    [this.axes, overlay].forEach((node) => node.setAttribute("aria-hidden", "true"));
    this.resizing = new ResizeObserver(() => this.redraw());
    this.resizing.observe(this.stage);
  }

  /** It is repainted only when `version` changes, and zoom is dropped only when `subject` does. */
  show(subject, version, build) {
    if (subject !== this.subject) this.zoom = null;
    if (subject !== this.subject || version !== this.version) this.drawn = null;
    Object.assign(this, { subject, version, build });
    if (!this.drawn) this.redraw();
  }

  redraw() {
    const [width, height, density] = [this.stage.clientWidth, this.stage.clientHeight, window.devicePixelRatio];
    if (!this.build || !width || !height || this.drawn === `${width} ${height}`) return;
    Object.assign(this, { width, height, drawn: `${width} ${height}` });
    Object.assign(this.canvas, { width: Math.round(width * density), height: Math.round(height * density) });
    const context = this.canvas.getContext("2d", { willReadFrequently: true }); // one layer fewer to compose
    context.scale(density, density);
    writeLabels(this.axes, this.paint(context, this.build()), width);
    this.onMoved();
  }

  repaint() {
    this.drawn = null;
    this.redraw();
  }

  pixelOf(event) {
    const corner = this.stage.getBoundingClientRect();
    return [event.clientX - corner.left, event.clientY - corner.top];
  }

  caption(note, title) {
    this.figure.querySelector("figcaption span").replaceChildren(...[note].flat());
    if (title) this.figure.querySelector("figcaption b").textContent = title;
  }

  /** `shapes` holds SVG path data by class, from the bottom up. A colour may follow the class, after a space. */
  draw(shapes, labels = []) {
    const names = Object.keys(shapes);
    if (String(names) !== String([...this.layers.keys()])) {
      this.shapes.replaceChildren();
      this.layers = new Map(
        names.map((name) => {
          const [className, colour = ""] = name.split(" ");
          const path = add(this.shapes, "path", className);
          path.style.stroke = colour;
          return [name, path];
        }),
      );
    }
    for (const [name, path] of this.layers)
      if (path.getAttribute("d") !== shapes[name]) path.setAttribute("d", shapes[name]);
    writeLabels(
      this.labels,
      labels.filter(([, x, y]) => Number.isFinite(x + y)),
      this.width,
    );
  }

  remove() {
    this.resizing.disconnect();
    this.stage.remove();
  }
}
