// What moves. `cursor` is a position along the run's path, and may lie between two of its points.

import { formatNumber } from "./format.js";
import { arrowhead, circle, clip, dots, isInside, length, mix, polyline, star } from "./geometry.js";
import { flatFrame, solidFrame } from "./projection.js";

function at(rows, cursor) {
  const i = Math.floor(cursor);
  return cursor > i ? mix(rows[i], rows[i + 1], cursor - i) : rows[i];
}

/** A preview carries only the frame at its cursor. */
export const frameAt = (run, cursor) => Math.max(cursor - (run.path.length - run.solutions.length), 0);

function route(points, cursor, { low, high }, toPixels, diverged) {
  const i = Math.floor(cursor);
  const head = at(points, cursor);
  const cut = (part) => clip(part, low, high).map((stretch) => ({ ...stretch, points: stretch.points.map(toPixels) }));
  // Once a diverging path is out, its later swings would only scribble over the view.
  const behind = cut([...points.slice(0, i + 1), head]).slice(0, diverged ? 3 : undefined);
  const ahead = cut([head, ...points.slice(i + 1)]).slice(0, diverged ? 3 : undefined);
  const line = behind.map((stretch) => polyline(stretch.points)).join("");
  const travelled = behind.reduce((sum, stretch) => sum + length(stretch.points), 0);
  return {
    // A long zigzag in a thick line would be a solid blot.
    ...(travelled > 2500 ? { thin: line } : { halo: line, path: line }),
    ahead: ahead.map((stretch) => polyline(stretch.points)).join(""),
    arrow: behind
      .filter((stretch) => diverged && stretch.leaves)
      .map((stretch) => arrowhead(stretch.points))
      .join(""),
    dots: dots(
      points
        .slice(0, Math.min(i + 1, 40))
        .filter((point) => isInside(point, low, high))
        .map(toPixels),
    ),
    head: isInside(head, low, high) ? circle(toPixels(head), 5.5) : "",
  };
}

function drawDescent(panel, backdrop, run, cursor, points, optimum, box, toPixels) {
  const shapes = route(points, cursor, box, toPixels, run.status === "diverged");
  const labels = [];
  if (isInside(optimum, box.low, box.high)) {
    const [x, y] = toPixels(optimum);
    shapes.optimum = star([x, y]);
    labels.push([backdrop.kind === "direct" ? "answer = optimum" : "optimum", x, y + 22]);
    if (shapes.head && Math.hypot(...toPixels(at(points, cursor)).map((value, i) => value - [x, y][i])) < 3) {
      shapes.head = circle([x, y], 3.5);
    }
  }
  if (backdrop.kind !== "direct" && isInside(points[0], box.low, box.high)) {
    const [x, y] = toPixels(points[0]);
    shapes.start = circle([x, y], 6);
    labels.push(["start", x, y - 11]);
  }
  panel.draw(
    shapes,
    labels.filter(([, x, y]) => Number.isFinite(x + y)),
  );
}

const same = (point) => point;

export function drawContour(panel, backdrop, run, cursor) {
  const frame = flatFrame(panel.plot);
  const optimum = frame.toPixels(backdrop.map.optimum);
  drawDescent(panel, backdrop, run, cursor, run.path.map(frame.toPixels), optimum, frame, same);
}

export function drawSurface(panel, backdrop, run, cursor, box) {
  const toPixels = solidFrame(panel.plot);
  if (!toPixels) return;
  drawDescent(panel, backdrop, run, cursor, run.path, [...backdrop.map.optimum, backdrop.minimum], box, toPixels);
}

export function drawLoss(panel, backdrop, run, cursor) {
  const frame = flatFrame(panel.plot);
  const { low, high } = frame;
  const points = run.path.map((point, i) => frame.toPixels([run.steps[i], point[2]]));
  const level = frame.toPixels([0, backdrop.minimum])[1];
  const isInView = level >= low[1] && level <= high[1];
  const floor = isInView ? polyline([low, high].map(([x]) => [x, level])) : "";
  const shapes =
    backdrop.kind === "direct" ? { path: floor } : route(points, cursor, frame, same, run.status === "diverged");
  const name = `minimum ${formatNumber(backdrop.minimum, 4)}`;
  const label = isInView
    ? [name, high[0] - 12, level - 9, "end"]
    : [`${name} is ${level < low[1] ? "above" : "below"} this view`, high[0] - 12, low[1] + 14, "end"];
  panel.draw({ ...shapes, guide: floor, dots: points.length > 25 ? "" : shapes.dots }, [label]);
}

export function drawData(panel, { data: view, kind }, run, cursor) {
  const frame = flatFrame(panel.plot);
  const solution = at(run.solutions, frameAt(run, cursor));
  const fitted = (xs, design, weights) =>
    design.map((row, i) => {
      const value = row.reduce((sum, cell, j) => sum + cell * weights[j], view.level);
      return frame.toPixels([xs[i], view.logged ? Math.exp(Math.min(value, 600)) : value]);
    });
  const line = (points) =>
    clip(points, frame.low, frame.high)
      .map((stretch) => polyline(stretch.points))
      .join("");
  const visible = (points) => dots(points.filter((point) => isInside(point, frame.low, frame.high)));
  const actual = (i) => frame.toPixels([view.x[i], view.y[i]]);
  const arrived = (_, i) => kind !== "recursive" || view.arrival[i] <= run.steps[Math.floor(cursor)];

  const shapes = {};
  if (view.curve) {
    shapes.path = line(fitted(view.curve.x, view.curve.design, solution));
    if (view.x.length > 300) shapes.halo = shapes.path; // it would hide a few points that lie on the line
    if (view.ols) shapes.guide = line(fitted(view.curve.x, view.curve.design, view.ols));
    if (kind === "recursive") shapes.points = visible(Array.from(view.x, (_, i) => actual(i)).filter(arrived));
    else if (view.design && shapes.path)
      shapes.residuals = fitted(view.x, view.design, solution)
        .map((end, i) => line([actual(i), end]))
        .join("");
  } else {
    shapes.guide = line([Math.min(...view.y), Math.max(...view.y)].map((y) => frame.toPixels([y, y])));
    shapes.points = visible(fitted(view.x, view.design, solution).filter(arrived));
    if (view.ols) shapes.faint = visible(fitted(view.x, view.design, view.ols));
  }
  const centre = frame.low.map((least, axis) => (least + frame.high[axis]) / 2);
  const gone = !(view.curve ? shapes.path : shapes.points);
  panel.draw(shapes, gone ? [["the fit is outside this view", ...centre]] : []);
}
