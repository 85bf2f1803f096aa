// A still chart of lines and points. It spares a page the seconds that loading Plotly takes.
import { readTheme } from "../live/colours.js";
import { FlatPanel } from "../live/flat.js";
import { legendKey } from "../live/format.js";
import { circle, clip, polyline } from "../live/geometry.js";
import { unpack } from "../live/unpack.js";

export default class Chart {
  constructor(root) {
    Object.assign(this, { root, panel: new FlatPanel(root.querySelector("figure"), () => {}) });
  }

  update(data) {
    const { title, x, y, series, digest } = unpack(data);
    const theme = readTheme(this.root);
    const paint = (context, { toPixels, low, high }) => {
      for (const { points, colour, width, dash, radius } of series) {
        const pixels = points.map(toPixels);
        const parts = radius
          ? pixels.map((pixel) => circle(pixel, radius))
          : clip(pixels, low, high).map((stretch) => polyline(stretch.points));
        Object.assign(context, { strokeStyle: colour, lineWidth: width }).setLineDash(dash);
        context.stroke(new Path2D(parts.join("")));
      }
    };
    this.panel.caption(
      series.filter(({ name }) => name).map(({ name, colour }) => legendKey(name, colour)),
      title,
    );
    this.panel.show(digest, theme.dark, () => ({ x, y, theme, paint }));
  }

  remove() {
    this.panel.remove();
  }
}
