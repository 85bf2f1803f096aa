// What moves. `cursor` is a position along the run's path, and may lie between two of its points.

import { formatNumber } from "./format.js";
import { arrowhead, circle, clip, dots, isInside, length, mix, polyline, star } from "./geometry.js";

export function at(rows, cursor) {
  const i = Math.floor(cursor);
  return cursor > i ? mix(rows[i], rows[i + 1], cursor - i) : rows[i];
}

/** A preview carries only the frame at its cursor. */
export const frameAt = (run, cursor) => Math.max(cursor - (run.path.length - run.solutions.length), 0);

export function route(points, cursor, { low, high }, toPixels, diverged) {
  const i = Math.floor(cursor);
  const head = at(points, cursor);
  const cut = (part) => clip(part, low, high).map((stretch) => ({ ...stretch, points: stretch.points.map(toPixels) }));
  // Once a diverging path is out, its later swings would only scribble over the view.
  const behind = cut([...points.slice(0, i + 1), head]).slice(0, diverged ? 3 : undefined);
  const ahead = cut([head, ...points.slice(i + 1)]).slice(0, diverged ? 3 : undefined);
  const line = behind.map((stretch) => polyline(stretch.points)).join("");
  const travelled = behind.reduce((sum, stretch) => sum + length(stretch.points), 0);
  const isLong = travelled > 2500; // a long zigzag in a thick line would be a solid blot
  return {
    ahead: ahead.map((stretch) => polyline(stretch.points)).join(""),
    halo: isLong ? "" : line,
    path: isLong ? "" : line,
    thin: isLong ? line : "",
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

const same = (point) => point;

/** A run on the map or on the surface. `view` has the `map`, and the `kind` of run. */
export function drawDescent(panel, { map, kind }, run, cursor, hand) {
  const { frame } = panel;
  // A flat view is cut to its pixels, and the solid one to its box.
  const [within, toPixels] = frame.toData ? [frame.toPixels, same] : [same, frame.toPixels];
  const pixel = (point) => (isInside(within(point), frame.low, frame.high) ? frame.toPixels(point) : [NaN, NaN]);
  const { head, ...shapes } = route(run.path.map(within), cursor, frame, toPixels, run.status === "diverged");
  const [optimum, start, probe] = [
    pixel(map.optimum),
    kind === "direct" ? [NaN, NaN] : pixel(run.path[0]),
    hand ? pixel(hand.point) : [NaN, NaN],
  ];
  const isThere = Math.hypot(...pixel(at(run.path, cursor)).map((value, i) => value - optimum[i])) < 3;
  const others = map.others.map(pixel);
  const labels = [
    ["optimum", optimum[0], optimum[1] + 22],
    ["start", start[0], start[1] - 11],
    ...(frame.toData && map.inFileUnits ? [[map.inFileUnits, optimum[0], optimum[1] + 36]] : []),
    ...(frame.toData
      ? others
          .filter(([x]) => x)
          .slice(0, 1)
          .map(([x, y]) => ["local minimum", x, y + 20])
      : []),
    ...(frame.toData && hand && !hand.isHeld ? [[hand.text, probe[0], probe[1] - 14]] : []),
  ];
  panel.draw(
    {
      others: others.map((point) => star(point, 0.7)).join(""),
      ...shapes,
      start: circle(start, 6),
      optimum: star(optimum, 1),
      head: isThere ? circle(optimum, 3.5) : head,
      probe: circle(probe, 6),
    },
    panel.width > 190 ? labels : [],
  );
}

export function drawCost(panel, { minimum, kind }, run, cursor, hand) {
  const { frame } = panel;
  const { low, high } = frame;
  const points = run.path.map((point, i) => frame.toPixels([run.steps[i], point[2]]));
  const heightOf = (cost) => frame.toPixels([0, cost])[1];
  const across = (y) => (y >= low[1] && y <= high[1] ? polyline([low, high].map(([x]) => [x, y])) : "");
  const level = heightOf(minimum);
  const shapes =
    kind === "direct"
      ? { path: across(heightOf(run.path[0][2])) }
      : route(points, cursor, frame, same, run.status === "diverged");
  const name = `minimum ${formatNumber(minimum, 4)}`;
  const label = across(level)
    ? [name, high[0] - 12, level - 9, "end"]
    : [`${name} is ${level < low[1] ? "above" : "below"} this view`, high[0] - 12, low[1] + 14, "end"];
  const dotted = points.length > 25 ? "" : (shapes.dots ?? "");
  panel.draw({ guide: across(level), ...shapes, dots: dotted, hand: hand ? across(heightOf(hand.point[2])) : "" }, [
    label,
  ]);
}

const MOST_RESIDUALS = 60;

export function drawData(panel, { data, kind }, model, run, cursor, hand) {
  const { frame } = panel;
  const solution = at(run.solutions, frameAt(run, cursor));
  const cut = (points) =>
    clip(points, frame.low, frame.high)
      .map((stretch) => polyline(stretch.points))
      .join("");
  const visible = (points) => dots(points.filter((point) => isInside(point, frame.low, frame.high)));
  const actual = (i) => frame.toPixels([data.x[i], data.y[i]]);
  const fitted = (own) => (i) => frame.toPixels([data.x[i], model.shown(data.rows[i], own)]);
  const strand = (rows, own) => cut(rows.map((row, i) => frame.toPixels([data.along[i], model.shown(row, own)])));
  const strands = (own) => (own ? data.strands.map((rows) => strand(rows, own)).join("") : "");
  const every = [...data.x.keys()];
  const used = every.slice(0, data.used);
  const arrived = used.filter((i) => kind !== "recursive" || data.arrival[i] <= run.steps[Math.floor(cursor)]);
  const some = data.rows ? used.filter((i) => i % Math.ceil(used.length / (2 * MOST_RESIDUALS)) === 0) : [];
  const residuals = (own) => some.map((i) => cut([actual(i), fitted(own)(i)])).join("");
  let shapes;
  if (data.along) {
    const lines = data.strands.map((rows) => strand(rows, solution));
    const isSingle = lines.length === 1;
    shapes = {
      guide: strands(data.leastSquares),
      points: kind === "recursive" ? visible(arrived.map(actual)) : "",
      residuals:
        !hand && kind !== "recursive" && used.length <= MOST_RESIDUALS && lines.some(Boolean)
          ? residuals(solution)
          : "",
      squares: hand?.isHeld ? some.map((i) => square(actual(i), fitted(hand.solution)(i), frame)).join("") : "",
      misses: hand ? residuals(hand.solution) : "",
      halo: used.length > 300 && isSingle && data.along.length <= 500 ? lines[0] : "", // it would hide a few points on the line
      ...Object.fromEntries(lines.map((line, i) => [isSingle ? "path" : `path ${data.levels[i][1]}`, line])),
      hand: strands(hand?.solution),
    };
  } else {
    const predicted = (rows, own) => (own ? visible(rows.map(fitted(own))) : "");
    shapes = {
      guide: cut([Math.min(...data.y), Math.max(...data.y)].map((y) => frame.toPixels([y, y]))),
      faint: predicted(used, data.leastSquares),
      points: predicted(arrived, solution),
      hollow: every
        .slice(data.used)
        .map(fitted(solution))
        .filter((point) => isInside(point, frame.low, frame.high))
        .map((point) => circle(point, 3))
        .join(""),
      tried: predicted(used, hand?.solution),
    };
  }
  const centre = frame.low.map((least, axis) => (least + frame.high[axis]) / 2);
  const isShown = Object.entries(shapes).some(
    ([name, path]) => path && name.startsWith(data.along ? "path" : "points"),
  );
  const near =
    panel.pointer &&
    data.along &&
    every.find((i) => Math.hypot(...actual(i).map((value, axis) => value - panel.pointer[axis])) < 6);
  const labels = Number.isInteger(near)
    ? [[`line ${data.lines[near]}: ${formatNumber(data.y[near], 6)}`, actual(near)[0], actual(near)[1] - 10]]
    : [];
  panel.draw(shapes, isShown ? labels : [["the fit is outside this view", ...centre]]);
}

/** With the residual as one side, cut to the view. */
function square([x, actual], [, fitted], { low, high }) {
  const [left, right] = [x, x + actual - fitted].map((value) => Math.min(Math.max(value, low[0]), high[0]));
  const [top, bottom] = [actual, fitted].map((value) => Math.min(Math.max(value, low[1]), high[1]));
  const corners = [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
  // All wound one way, or two that overlap would cancel.
  const outline = polyline((right - left) * (bottom - top) > 0 ? corners : corners.reverse());
  return outline && `${outline}Z`;
}
