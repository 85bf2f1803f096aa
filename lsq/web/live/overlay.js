// The overlay draws marks in SVG above a chart while they move, which is many times quicker than asking Plotly.
import { clip, isInside } from "./geometry.js";
import { NOTHING, styleOf } from "./marks.js";

const LETTER_WIDTH = 6.2; // of a label, in pixels
const ANCHORS = { left: ["start", 0], center: ["middle", 0.5], right: ["end", 1] };

const add = (parent, tag) => parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));

function setAll(node, attributes) {
  for (const [name, value] of Object.entries(attributes))
    if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}

/** Returns the first `count` children of a group, which is given no more and no fewer. */
function children(group, tag, count) {
  while (group.children.length > count) group.lastChild.remove();
  while (group.children.length < count) add(group, tag);
  return group.children;
}

const pair = (pixel) => `${pixel[0].toFixed(1)} ${pixel[1].toFixed(1)}`;
const around = (centre, angle, radius) => [centre[0] + radius * Math.cos(angle), centre[1] + radius * Math.sin(angle)];

function polyline(pixels) {
  // A converged run piles hundreds of points on one pixel.
  const pairs = pixels.map(pair).filter((text, i, all) => text !== all[i - 1]);
  return pairs.length > 1 ? `M${pairs.join("L")}` : "";
}

const MARKERS = {
  circle: ([x, y], size) => `M${pair([x - size / 2, y])}a1 1 0 1 0 ${size} 0a1 1 0 1 0 ${-size} 0`,
  star: (pixel, size) =>
    polyline(Array.from({ length: 11 }, (_, i) => around(pixel, (i / 5 - 0.5) * Math.PI, size * (i % 2 ? 0.27 : 0.7)))),
};

function arrowhead([before, tip], size) {
  const back = Math.atan2(before[1] - tip[1], before[0] - tip[0]);
  return polyline([around(tip, back - 0.35, size), tip, around(tip, back + 0.35, size)]);
}

/** Returns the square that has this upright line as one side, cut to the frame. */
function square([[x, from], [, to]], { low, high }) {
  const within = (axis, ends) =>
    ends.map((value) => Math.min(Math.max(value, low[axis]), high[axis])).sort((one, other) => one - other);
  const [[left, right], [top, bottom]] = [within(0, [x, x + from - to]), within(1, [from, to])];
  return Number.isFinite(left + top + bottom) ? `M${pair([left, top])}H${right}V${bottom}H${left}Z` : "";
}

function outline(mark, { size, symbol = "circle" }, frame) {
  const { low, high, toPixels } = frame;
  if (mark.points) {
    const pixels = mark.points.map(toPixels).filter((pixel) => isInside(pixel, low, high));
    return [...new Set(pixels.map((pixel) => MARKERS[symbol](pixel, size)))].join("");
  }
  return mark.lines
    .map((line) => line.map(toPixels))
    .flatMap((line) => {
      if (symbol === "arrow") return arrowhead(line, size);
      if (symbol === "square") return square(line, frame);
      return clip(line, low, high).map((stretch) => polyline(stretch.points));
    })
    .join("");
}

export class Overlay {
  constructor(stage) {
    this.svg = add(stage, "svg");
    setAll(this.svg, { class: "lsq-overlay", "aria-hidden": true });
    [this.shapes, this.labels] = [add(this.svg, "g"), add(this.svg, "g")];
  }

  /** Draws the marks from the bottom up, and the labels above them. */
  draw({ marks, labels }, frame, theme) {
    const paths = children(this.shapes, "path", marks.length);
    marks.forEach((mark, i) => {
      const style = styleOf(mark, theme);
      setAll(paths[i], {
        class: mark.name,
        d: outline(mark, style, frame),
        fill: style.size || style.symbol ? style.colour : "none",
        "fill-opacity": style.symbol === "square" ? style.opacity / 2 : style.opacity,
        stroke: style.rim ?? style.colour,
        "stroke-opacity": style.opacity,
        "stroke-width": style.width,
        "stroke-dasharray": style.dash ?? "none",
      });
    });
    const shown = labels.filter(({ point }) => isInside(frame.toPixels(point), frame.low, frame.high));
    const texts = children(this.labels, "text", shown.length);
    shown.forEach(({ text, point, shift = 0, anchor = "center" }, i) => {
      const [[x, y], [side, share], width] = [frame.toPixels(point), ANCHORS[anchor], LETTER_WIDTH * text.length];
      const left = Math.max(Math.min(x - share * width, frame.high[0] + 8 - width), 1);
      if (texts[i].textContent !== text) texts[i].textContent = text;
      setAll(texts[i], { x: left + share * width, y: y + shift + 4, "text-anchor": side });
    });
  }

  clear() {
    this.draw(NOTHING);
  }
}
