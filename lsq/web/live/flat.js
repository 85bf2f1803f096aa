// A view with two axes. Dragging a mouse across it zooms; a finger scrolls the page.
import { element } from "./format.js";
import { isInside } from "./geometry.js";
import { LETTER_WIDTH, Panel } from "./panel.js";
import { ticks } from "./ticks.js";

const DOUBLE_CLICK_MS = 400;
const STILL = 5; // pixels

export class FlatPanel extends Panel {
  /** `onClick(point)` may be set afterwards. */
  constructor(figure, onMoved) {
    super(figure, onMoved);
    const add = (tag, text, className) => this.stage.appendChild(element(tag, text, className));
    this.titles = [add("div", "", "xtitle"), add("div", "", "ytitle")];
    this.area = add("div", "", "lsq-area");
    this.box = Object.assign(add("div", "", "lsq-zoom-box"), { hidden: true });
    this.unzoom = Object.assign(add("button", "Reset zoom", "lsq-button lsq-unzoom"), { hidden: true });
    this.unzoom.onclick = this.area.ondblclick = () => this.zoomTo(null);
    this.area.onpointerdown = (event) => this.press(event);
  }

  /** `chart` has `x` and `y`, each with a range, a title and maybe a type; `isSquare`; and `paint(context, frame)`. */
  paint(context, chart) {
    const ranges = this.zoom ?? [chart.x.range, chart.y.range];
    const up = ticks(ranges[1], Math.max((this.height - 42) / 34, 2.5), chart.y.type);
    const left = 24 + LETTER_WIDTH * Math.max(1, ...up.map(([, text]) => text.length));
    const [low, high] = [
      [left, 6],
      [this.width - 10, this.height - 35],
    ];
    if (chart.isSquare && !this.zoom) squareUp(low, high, ranges);
    const letters = ticks(ranges[0], 5, chart.x.type).reduce((most, [, text]) => Math.max(most, text.length), 4);
    const across = ticks(ranges[0], Math.max((high[0] - low[0]) / (LETTER_WIDTH * letters + 16), 2), chart.x.type);
    const along = (axis, from, to) => (value) =>
      from + ((value - ranges[axis][0]) / (ranges[axis][1] - ranges[axis][0])) * (to - from);
    const [x, y] = [along(0, low[0], high[0]), along(1, high[1], low[1])];
    const back = (axis, share) => ranges[axis][0] + share * (ranges[axis][1] - ranges[axis][0]);
    const [toX, toY] = [
      [chart.x, x],
      [chart.y, y],
    ].map(([{ type }, own]) => (type === "log" ? (value) => own(Math.log10(Math.max(value, 1e-300))) : own));
    this.frame = {
      low,
      high,
      toPixels: (point) => [toX(point[0]), toY(point[1])],
      toData: (pixel) => [
        back(0, (pixel[0] - low[0]) / (high[0] - low[0])),
        back(1, (high[1] - pixel[1]) / (high[1] - low[1])),
      ],
    };

    const size = [high[0] - low[0], high[1] - low[1]];
    context.strokeStyle = chart.theme.grid;
    for (const [value] of across) context.rect(Math.round(x(value)) + 0.5, low[1], 0, size[1]);
    for (const [value] of up) context.rect(low[0], Math.round(y(value)) + 0.5, size[0], 0);
    context.rect(low[0], high[1] + 0.5, size[0], 0);
    context.stroke();
    context.beginPath();
    context.rect(...low, ...size);
    context.clip();
    chart.paint?.(context, this.frame);

    place(this.area, ...low, ...size);
    place(this.titles[0], low[0], high[1] + 18, size[0], 16);
    place(this.titles[1], low[0] - left, low[1], 16, size[1]);
    [chart.x, chart.y].forEach(({ title }, i) => (this.titles[i].textContent = title));
    this.unzoom.hidden = !this.zoom;
    return [
      ...across.map(([value, text]) => [text, x(value), high[1] + 14]),
      ...up.map(([value, text]) => [text, low[0] - 5, y(value) + 4, "end"]),
    ];
  }

  press(down) {
    if (down.button !== 0 || !this.frame) return;
    const { low, high } = this.frame;
    const from = this.pixelOf(down);
    const corners = (event) => {
      const to = this.pixelOf(event).map((value, i) => Math.min(Math.max(value, low[i]), high[i]));
      return [Math.min, Math.max].map((pick) => to.map((value, i) => pick(value, from[i])));
    };
    const finish = () => {
      this.box.hidden = true;
      this.area.onpointermove = this.area.onpointerup = this.area.onpointercancel = null;
    };
    this.area.setPointerCapture(down.pointerId);
    this.area.onpointercancel = finish;
    this.area.onpointermove = (event) => {
      const [one, other] = corners(event);
      this.box.hidden = down.pointerType === "touch";
      place(this.box, ...one, other[0] - one[0], other[1] - one[1]);
    };
    this.area.onpointerup = (event) => {
      finish();
      const [one, other] = corners(event);
      const sizes = other.map((value, i) => value - one[i]);
      if (Math.max(...sizes) < STILL) return isInside(from, low, high) && this.clicked(this.frame.toData(from));
      if (down.pointerType === "touch") return;
      // A drag along one axis leaves the other whole.
      const [first, last] = [
        [one, low],
        [other, high],
      ].map(([own, edge]) => this.frame.toData(own.map((value, i) => (sizes[i] < 2 * STILL ? edge[i] : value))));
      this.zoomTo([
        [first[0], last[0]],
        [last[1], first[1]],
      ]);
    };
  }

  /** On a zoomed view, a click may turn out to be half of the double-click that unzooms it. */
  clicked(point) {
    clearTimeout(this.waiting);
    if (this.zoom) this.waiting = setTimeout(() => this.onClick?.(point), DOUBLE_CLICK_MS);
    else this.onClick?.(point);
  }

  zoomTo(ranges) {
    clearTimeout(this.waiting);
    this.zoom = ranges;
    this.repaint();
  }
}

function place(node, left, top, width, height) {
  Object.entries({ left, top, width, height }).forEach(([side, pixels]) => (node.style[side] = `${pixels}px`));
}

/** Shrinks the area so that a unit is as long across as it is up, and a round bowl has round rings. */
function squareUp(low, high, ranges) {
  const spans = ranges.map(([from, to]) => to - from);
  const scale = Math.min(...spans.map((span, i) => (high[i] - low[i]) / span));
  spans.forEach((span, i) => {
    const spare = (high[i] - low[i] - scale * span) / 2;
    [low[i], high[i]] = [low[i] + spare, high[i] - spare];
  });
}
