// A race has a map for each run, and their costs together, played pass by pass.
import { mapChart } from "../live/backdrops.js";
import { readTheme } from "../live/colours.js";
import { FlatPanel } from "../live/flat.js";
import { element } from "../live/format.js";
import { drawDescent, route } from "../live/overlays.js";
import { Player } from "../live/player.js";
import { unpack } from "../live/unpack.js";

/** Returns the place along a run's path at this many passes. */
function cursorAt({ passes }, pass) {
  const next = passes.findIndex((own) => own > pass);
  return next < 0 ? passes.length - 1 : next - (passes[next] - pass) / (passes[next] - passes[next - 1]);
}

export default class Racing {
  constructor(root) {
    Object.assign(this, { root, lanes: [] });
    this.redraw = () => (this.request ??= requestAnimationFrame(() => this.draw()));
    this.player = new Player(root.querySelector(".lsq-player"), this.redraw);
    this.costs = new FlatPanel(root.querySelector(".lsq-costs"), this.redraw);
  }

  update(data) {
    const theme = readTheme(this.root);
    if (data.digest === this.race?.digest && theme.dark === this.dark) return;
    const { maps, runs, passes, costs, buttons, digest } = (this.race = unpack(data));
    this.dark = theme.dark;
    this.lanes.forEach((lane) => lane.remove());
    const figures = runs.map(({ name, caption, colour }) => {
      const [figure, title] = [element("figure", ""), element("figcaption", "")];
      title.append(element("b", name), element("span", caption));
      figure.style.setProperty("--path", colour);
      figure.append(title);
      return figure;
    });
    this.root.querySelector(".lsq-lanes").replaceChildren(...figures);
    this.player.load(
      Array.from({ length: passes + 1 }, (_, i) => i),
      "race",
    );
    this.lanes = figures.map((figure) => new FlatPanel(figure, this.redraw));
    this.lanes.forEach((lane, i) => lane.show(digest, "", () => mapChart(maps[runs[i].map], theme)));
    this.costs.caption(costs.caption, costs.title);
    this.costs.show(digest, theme.dark, () => ({ theme, x: costs.x, y: costs.y }));
    this.player.range.ariaLabel = buttons.range;
    for (const name of ["back", "forward"])
      Object.assign(this.root.querySelector(`.lsq-${name}`), { ariaLabel: buttons[name], title: buttons[name] });
  }

  draw() {
    this.request = null;
    const { frame } = this.costs;
    const shapes = {};
    this.race?.runs.forEach((run, i) => {
      const cursor = cursorAt(run, this.player.cursor);
      if (this.lanes[i].frame)
        drawDescent(this.lanes[i], { map: this.race.maps[run.map], kind: "descent" }, run, cursor, null);
      if (!frame) return;
      const points = run.path.map((point, step) => frame.toPixels([run.passes[step], point[2]]));
      const { path, thin } = route(points, cursor, frame, (point) => point, run.status === "diverged");
      Object.assign(shapes, { [`path ${run.colour}`]: path, [`thin ${run.colour}`]: thin });
    });
    if (frame) this.costs.draw(shapes);
  }

  remove() {
    this.player.pause();
    cancelAnimationFrame(this.request);
    [...this.lanes, this.costs].forEach((panel) => panel.remove());
  }
}
