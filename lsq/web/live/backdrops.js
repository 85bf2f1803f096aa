// A backdrop is the part of a view that holds still: its axes, and the Plotly traces behind its marks.
import { isDate, spelling } from "./flat.js";
import { formatNumber, formatTime } from "./format.js";
import { hoverOf, literal } from "./marks.js";
import { say } from "./words.js";

const RING_GAP = 0.07; // in relief
const MESH_LINES = 10;
const ends = (values) => [values[0], values.at(-1)];

function padded(...series) {
  const values = series.flatMap((own) => Array.from(own)).filter(Number.isFinite);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.07 * (high - low || Math.abs(low) || 1);
  return [low - margin, high + margin];
}

/** Returns a value after its name, for a hover. `type` is that of its axis. */
export const named = (name, value, type) =>
  say("named", { name, value: isDate(type) ? formatTime(value, type) : formatNumber(value, 7) });

/** Returns the lines of text for a row of the data: where it is in the file, its group and its values. */
export function describeRow(data, i) {
  const across = named(data.titles[0], data.x[i], data.dates);
  const values = data.along ? [across, named(data.titles[1], data.y[i])] : [across];
  return [say("fileLine", { line: String(data.lines[i]) }), data.levels[data.level[i]][0], ...values].filter(Boolean);
}

function rowTraces(data, xAxis, opacity) {
  const size = data.x.length > 300 ? 3.5 : data.x.length > 20 ? 6 : 9;
  const every = [...data.x.keys()];
  return data.levels.flatMap(([, colour], level) =>
    [false, true].flatMap((isHeld) => {
      const rows = every.filter((i) => data.level[i] === level && i >= data.used === isHeld);
      if (!rows.length) return [];
      const bars = (limits, values) => ({
        array: rows.map((i) => limits[1][i] - values[i]),
        arrayminus: rows.map((i) => values[i] - limits[0][i]),
        color: colour,
        thickness: 1,
        width: 0,
      });
      return {
        name: isHeld ? "held out" : "rows",
        mode: "markers",
        x: rows.map((i) => spelling(xAxis)(data.x[i])),
        y: rows.map((i) => data.y[i]),
        marker: { color: colour, size, opacity, symbol: isHeld ? "circle-open" : "circle" },
        ...(data.bars && !isHeld && { error_y: bars(data.bars, data.y) }),
        ...hoverOf(rows.map((i) => describeRow(data, i))),
      };
    }),
  );
}

export function dataChart({ data, kind }, theme) {
  const x = { range: padded(data.x), title: data.titles[0], type: data.dates };
  const y = { range: padded(data.y, ...(data.bars ?? [])), title: data.titles[1] };
  return { theme, axes: [x, y], traces: data.along ? rowTraces(data, x, kind === "recursive" ? 0.18 : 0.8) : [] };
}

/** Returns the cost's axes. They follow the start and not the run, so a diverging curve leaves through the top. */
export function costAxes({ kind, minimum, map }, run, lastStep, logarithmic) {
  const costs = run.path.map((point) => point[2]);
  const opening = kind === "recursive" ? Math.max(...costs.slice(costs.length / 20)) : costs[0];
  const top = Math.max(opening, 1.02 * minimum) || map.ceiling || 1;
  // A run that starts near the minimum would be a flat line on an axis from zero.
  const floor = kind === "descent" && minimum > top / 2 ? minimum - (top - minimum) / 3 : -0.04 * top;
  const range = logarithmic
    ? [Math.log10(Math.max(minimum, 1e-15 * top) / 1.6), Math.log10(3 * top)]
    : [floor, top + 0.2 * (top - Math.max(floor, 0))];
  const last = Math.max(lastStep, 1);
  return [
    { range: [-0.02 * last, 1.04 * last], title: say(kind === "recursive" ? "rowsTaken" : "steps"), type: "whole" },
    { range, title: say("cost"), type: logarithmic ? "log" : "" },
  ];
}

function mapAxes(map) {
  return [
    { range: ends(map.x), title: map.titles[0] },
    { range: ends(map.y), title: map.titles[1], type: map.axes[1] === null ? "none" : "" },
  ];
}

export function mapChart(map, theme) {
  const rings = {
    type: "contour",
    x: map.x,
    y: map.y,
    z: map.relief,
    zmin: 0,
    zmax: 1,
    colorscale: theme.mapShades,
    showscale: false,
    contours: { start: RING_GAP, end: 0.99, size: RING_GAP },
    line: { color: theme.rings, width: 0.8 },
    hoverinfo: "skip", // the pointer reads the cost exactly, where Plotly would read the nearest point of the grid
  };
  return { theme, axes: mapAxes(map), traces: [rings], isSquare: map.isScaled && map.axes[1] !== null };
}

/** Returns the cost's range in the 3D view, which is tall enough for a start that lies a little off the slice. */
export function surfaceHeights({ map, minimum, kind }, run) {
  const high = Math.max(map.ceiling, kind === "descent" ? Math.min(run.path[0][2], 20 * map.ceiling) : 0) || 1;
  return [minimum - 0.02 * (high - minimum), high + 0.03 * (high - minimum)];
}

export function surfaceChart(map, heights, theme) {
  const axes = [...mapAxes(map), { range: heights, title: say("cost") }];
  const mesh = ({ range: [start, end] }) => {
    const size = (end - start) / MESH_LINES;
    return { show: true, start, end, size, color: theme.mesh, width: 1, highlight: false };
  };
  const hover = axes.map(({ title }, i) => say("named", { name: literal(title), value: `%{${"xyz"[i]}:.4~g}` }));
  const surface = {
    type: "surface",
    x: map.x,
    y: map.y,
    z: map.cost,
    surfacecolor: map.relief,
    cmin: 0,
    cmax: 1,
    colorscale: theme.surfaceShades,
    showscale: false,
    lighting: { ambient: 0.85, diffuse: 0.25, specular: 0, fresnel: 0 },
    contours: { x: mesh(axes[0]), y: mesh(axes[1]), z: { highlight: false } },
    hovertemplate: `${hover.join("<br>")}<extra></extra>`,
  };
  return { theme, axes, traces: [surface] };
}
