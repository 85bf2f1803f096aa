// This is a still chart of lines and points. It shares the live views' Plotly, where Streamlit would load a second.
import { named } from "../live/backdrops.js";
import { readTheme } from "../live/colours.js";
import { FlatPlot, spelling } from "../live/flat.js";
import { legendKey } from "../live/format.js";
import { hoverOf, NOTHING } from "../live/marks.js";
import { unpack } from "../live/unpack.js";
import { useWords } from "../live/words.js";

function traceOf({ name, points, colour, width, dash, size }, axes) {
  const [x, y] = axes.map((axis, i) => points.map((point) => spelling(axis)(point[i])));
  const describe = (point) => [name, ...axes.map(({ title, type }, i) => named(title, point[i], type))].filter(Boolean);
  const look = size
    ? { mode: "markers", marker: { color: colour, size, symbol: width ? "circle-open" : "circle", line: { width } } }
    : { mode: "lines", line: { color: colour, width, dash } };
  return { x, y, ...look, ...hoverOf(points.map(describe)) };
}

export default class Chart {
  constructor(root) {
    this.root = root;
    this.plot = new FlatPlot(root.querySelector("figure"), () => this.plot.rest([], () => NOTHING));
  }

  update(data) {
    const { title, axes, series, isBare, digest, words } = unpack(data);
    const theme = readTheme(this.root);
    useWords(words, this.root);
    this.root.classList.toggle("lsq-bare", Boolean(isBare));
    Object.assign(this.plot.stage, { role: isBare ? "img" : "group", ariaLabel: title, tabIndex: isBare ? -1 : 0 });
    this.plot.caption(title, ...series.filter(({ name }) => name).map(({ name, colour }) => legendKey(name, colour)));
    this.plot.measure();
    this.plot.show(digest, theme.dark, () => ({
      theme,
      axes,
      isBare,
      traces: series.map((own) => traceOf(own, axes)),
    }));
  }

  remove() {
    this.plot.remove();
  }
}
