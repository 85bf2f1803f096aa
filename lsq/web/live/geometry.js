// Polylines cut to a box, and the SVG that draws them.

export const mix = (from, to, share) => Array.from(from, (value, axis) => value + share * (to[axis] - value));

export const isInside = (point, low, high) =>
  low.every((least, axis) => point[axis] >= least && point[axis] <= high[axis]);

/** The stretches of a polyline inside a box of any dimension. One that runs out of the box has `leaves`. */
export function clip(points, low, high) {
  const stretches = [];
  let open = null;
  for (let i = 1; i < points.length; i++) {
    const [from, to] = [points[i - 1], points[i]];
    let [enter, exit] = [0, 1];
    low.forEach((least, axis) => {
      const change = to[axis] - from[axis];
      const [one, other] = [(least - from[axis]) / change, (high[axis] - from[axis]) / change];
      enter = Math.max(enter, Math.min(one, other));
      exit = Math.min(exit, Math.max(one, other));
    });
    if (!(enter < exit)) {
      open = null;
      continue;
    }
    if (!open) stretches.push((open = { points: [mix(from, to, enter)], leaves: false }));
    open.points.push(mix(from, to, exit));
    if (exit < 1) [open.leaves, open] = [true, null];
  }
  return stretches;
}

export const length = (points) =>
  points.slice(1).reduce((sum, [x, y], i) => sum + Math.hypot(x - points[i][0], y - points[i][1]), 0);

const drawable = (points) => points.filter((point) => Number.isFinite(point[0] + point[1]));
const pair = (point) => `${point[0].toFixed(1)} ${point[1].toFixed(1)}`;

export function polyline(points) {
  // A converged run piles hundreds of points on one pixel.
  const pairs = drawable(points)
    .map(pair)
    .filter((text, i, all) => text !== all[i - 1]);
  return pairs.length > 1 ? `M${pairs.join("L")}` : "";
}

export const dots = (points) => [...new Set(drawable(points).map(pair))].map((text) => `M${text}h0`).join("");

export const circle = (point, radius) =>
  drawable([point]).length
    ? `M${pair([point[0] - radius, point[1]])}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`
    : "";

const around = (centre, angle, radius) => [centre[0] + radius * Math.cos(angle), centre[1] + radius * Math.sin(angle)];

export const star = (point, size) =>
  polyline(Array.from({ length: 11 }, (_, i) => around(point, (i / 5 - 0.5) * Math.PI, size * (i % 2 ? 3.8 : 9))));

export function arrowhead(points) {
  const [before, tip] = points.slice(-2);
  const back = Math.atan2(before[1] - tip[1], before[0] - tip[0]);
  return polyline([around(tip, back - 0.45, 13), tip, around(tip, back + 0.45, 13)]);
}
