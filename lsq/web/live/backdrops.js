// The still chart behind each view.
import { shade } from "./colours.js";

const RING_GAP = 0.07; // in relief
const ends = (values) => [values[0], values.at(-1)];

function padded(...series) {
  const values = series.flatMap((own) => Array.from(own)).filter(Number.isFinite);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.07 * (high - low || Math.abs(low) || 1);
  return [low - margin, high + margin];
}

export function dataChart({ data, kind }, theme) {
  const radius = data.x.length > 300 ? 1.75 : data.x.length > 20 ? 3 : 4.5;
  const paint = (context, { toPixels }) => {
    context.globalAlpha = kind === "recursive" ? 0.18 : 0.8;
    data.x.forEach((x, i) => {
      context.fillStyle = context.strokeStyle = data.levels[data.level[i]][1];
      context.beginPath();
      context.arc(...toPixels([x, data.y[i]]), radius + (i < data.used ? 0 : 0.5), 0, 2 * Math.PI);
      if (i >= data.used) return context.stroke();
      context.fill();
      context.beginPath();
      data.bars?.forEach((end) => context.lineTo(...toPixels([x, end[i]])));
      context.stroke();
    });
  };
  return {
    theme,
    x: { range: padded(data.x), title: data.titles[0], type: data.dates },
    y: { range: padded(data.y, ...(data.bars ?? [])), title: data.titles[1] },
    paint: data.along && paint,
  };
}

/** The cost axis follows the start, not the run, so a diverging curve leaves through the top. */
export function costAxes({ kind, minimum, map }, run, lastStep, logarithmic) {
  const costs = run.path.map((point) => point[2]);
  const opening = kind === "recursive" ? Math.max(...costs.slice(costs.length / 20)) : costs[0];
  const top = Math.max(opening, kind === "direct" ? 2 * minimum : 1.02 * minimum) || map.ceiling || 1;
  // A run that starts near the minimum would be a flat line on an axis from zero.
  const floor = kind === "descent" && minimum > top / 2 ? minimum - (top - minimum) / 3 : -0.04 * top;
  const range = logarithmic
    ? [Math.log10(Math.max(minimum, 1e-15 * top) / 1.6), Math.log10(3 * top)]
    : [floor, top + 0.2 * (top - Math.max(floor, 0))];
  const title = { descent: "step", recursive: "rows taken in", direct: "no steps to show" }[kind];
  return {
    x: { range: [0, Math.max(lastStep, 1) * 1.03], title, type: kind === "direct" ? "none" : "whole" },
    y: { range, title: "cost", type: logarithmic ? "log" : "" },
  };
}

export function mapChart(map, theme) {
  const paint = (context, { toPixels }) => {
    const side = map.x.length;
    const image = new ImageData(side, side);
    map.relief.forEach((row, j) =>
      row.forEach(
        (value, i) =>
          value >= 0 && image.data.set([...shade(theme.shades, value), 255], 4 * ((side - 1 - j) * side + i)),
      ),
    );
    const tile = new OffscreenCanvas(side, side);
    tile.getContext("2d").putImageData(image, 0, 0);
    const [[left, bottom], [right, top]] = [toPixels([map.x[0], map.y[0]]), toPixels([map.x.at(-1), map.y.at(-1)])];
    context.drawImage(tile, 0.5, 0.5, side - 1, side - 1, left, top, right - left, bottom - top);
    context.beginPath();
    traceRings(context, map.relief, (i, j) => [
      left + ((right - left) * i) / (side - 1),
      bottom + ((top - bottom) * j) / (side - 1),
    ]);
    Object.assign(context, { strokeStyle: theme.rings, lineWidth: 0.8 }).stroke();
  };
  const isFlat = map.axes[1] === null;
  return {
    theme,
    paint,
    isSquare: map.isScaled && !isFlat,
    x: { range: ends(map.x), title: map.titles[0] },
    y: { range: ends(map.y), title: map.titles[1], type: isFlat ? "none" : "" },
  };
}

/** Marching squares: in each cell, a ring joins the places where the edges cross its level. */
function traceRings(context, relief, toPixels) {
  for (let j = 0; j + 1 < relief.length; j++) {
    for (let i = 0; i + 1 < relief.length; i++) {
      const values = [relief[j][i], relief[j][i + 1], relief[j + 1][i + 1], relief[j + 1][i]];
      const top = Math.min(Math.max(...values), 1);
      for (let level = RING_GAP * Math.ceil(Math.min(...values) / RING_GAP); level < top; level += RING_GAP) {
        let count = 0;
        values.forEach((value, edge) => {
          const next = values[(edge + 1) % 4];
          if (value < level === next < level) return;
          const share = (level - value) / (next - value);
          const pixel = toPixels(i + [share, 1, 1 - share, 0][edge], j + [0, share, 1, 1 - share][edge]);
          context[count++ % 2 ? "lineTo" : "moveTo"](...pixel);
        });
      }
    }
  }
}

/** The box of the 3D view. It is tall enough for a start that lies a little off the slice. */
export function surfaceBox({ map, minimum, kind }, run) {
  const high = Math.max(map.ceiling, kind === "descent" ? Math.min(run.path[0][2], 20 * map.ceiling) : 0) || 1;
  return { low: [map.x[0], map.y[0], minimum - 0.02 * (high - minimum)], high: [map.x.at(-1), map.y.at(-1), high] };
}
