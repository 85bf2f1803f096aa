// The still Plotly chart behind each view.

export function readTheme(root) {
  const style = getComputedStyle(root);
  const [red, green, blue] = style.color.match(/[\d.]+/g).map(Number);
  const dark = red + green + blue > 382;
  return {
    dark,
    text: style.color,
    font: style.fontFamily,
    grid: dark ? "#2b3744" : "#e3e8ee",
    rings: dark ? "rgba(170,205,235,0.3)" : "rgba(20,70,110,0.28)",
    // From the floor of the bowl to its rim.
    shades: dark ? ["#3f7fb0", "#22486a", "#162433"] : ["#78b4dd", "#c3def1", "#f3f8fc"],
    solid: dark ? ["#5aa5dc", "#33699a", "#27425e"] : ["#4f9bd1", "#a5cdea", "#dcebf7"],
  };
}

const scale = (colours) => colours.map((colour, i) => [i / (colours.length - 1), colour]);
const ends = (values) => [values[0], values.at(-1)];
const plain = (rows) => rows.map((row) => Array.from(row));

function padded(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.07 * (high - low || Math.abs(low) || 1);
  return [low - margin, high + margin];
}

function base(theme) {
  const clear = "rgba(0,0,0,0)";
  return {
    paper_bgcolor: clear,
    plot_bgcolor: clear,
    showlegend: false,
    font: { family: theme.font, size: 11, color: theme.text },
  };
}

function flat(theme, titles, x, y) {
  const axis = (text, own) => ({
    title: { text, standoff: 4, font: { size: 12 } },
    gridcolor: theme.grid,
    linecolor: theme.grid,
    zeroline: false,
    automargin: true,
    exponentformat:
      own.type === "log" || !(Math.abs(own.range[1]) > 1e-3 && Math.abs(own.range[1]) < 1e7) ? "e" : "none",
    ...own,
  });
  return {
    ...base(theme),
    margin: { l: 48, r: 10, t: 6, b: 36 },
    xaxis: axis(titles[0], x),
    yaxis: axis(titles[1], y),
  };
}

export function dataChart({ data: view, kind }, theme) {
  const spell = (values) => Array.from(values, (x) => (view.dates ? new Date(x).toISOString().slice(0, -1) : x));
  const x = {
    range: spell(padded(view.x)),
    type: view.dates ? "date" : "linear",
    tickformat: view.dates === "clock" ? "%H:%M" : "",
  };
  const marker = {
    color: `rgba(43,140,203,${kind === "recursive" ? 0.18 : 0.8})`,
    size: view.x.length > 300 ? 3.5 : view.x.length > 20 ? 6 : 9,
  };
  const points = { type: "scatter", mode: "markers", marker, hovertemplate: "%{x}, %{y}<extra></extra>" };
  const data = [{ ...points, x: view.curve ? spell(view.x) : [], y: view.curve ? Array.from(view.y) : [] }];
  return { data, layout: flat(theme, view.titles, x, { range: padded(view.y) }) };
}

/** The loss axis follows the start, not the run, so a diverging curve leaves through the top. */
export function lossRanges({ kind, minimum, map }, run, lastStep, logarithmic) {
  const losses = run.path.map((point) => point[2]);
  const opening = kind === "recursive" ? Math.max(...losses.slice(losses.length / 20)) : losses[0];
  const top = Math.max(opening, kind === "direct" ? 2 * minimum : 1.02 * minimum) || map.cost[0][0] || 1;
  // A run that starts near the minimum would be a flat line on an axis from zero.
  const floor = kind === "descent" && minimum > top / 2 ? minimum - (top - minimum) / 3 : -0.04 * top;
  const y = logarithmic
    ? [Math.log10(Math.max(minimum, 1e-15 * top) / 1.6), Math.log10(3 * top)]
    : [floor, top + 0.2 * (top - Math.max(floor, 0))];
  return { x: [0, Math.max(lastStep, 1) * 1.03], y };
}

export function lossChart({ kind }, ranges, logarithmic, theme) {
  const title = { descent: "step", recursive: "rows taken in", direct: "no steps: solved directly" }[kind];
  const x = {
    range: [...ranges.x],
    showticklabels: kind !== "direct",
    showgrid: kind !== "direct",
    dtick: ranges.x[1] < 6 ? 1 : undefined,
  };
  const y = { range: [...ranges.y], type: logarithmic ? "log" : "linear", minorloglabels: "complete", nticks: 5 };
  return { data: [{ type: "scatter", x: [], y: [] }], layout: flat(theme, [title, "loss"], x, y) };
}

export function contourChart({ map }, theme) {
  const contour = {
    type: "contour",
    x: Array.from(map.x),
    y: Array.from(map.y),
    z: plain(map.relief),
    colorscale: scale(theme.shades),
    contours: { start: 0.07, end: 1, size: 0.07 },
    line: { color: theme.rings, width: 0.7 },
    showscale: false,
    hoverinfo: "skip",
  };
  const y = { range: ends(map.y), showticklabels: map.coordinates[2] !== null };
  // Scaled axes share a unit, and drawn so, a round bowl has round rings.
  if (map.coordinates[0] && map.coordinates[2] !== null) Object.assign(y, { scaleanchor: "x", constrain: "domain" });
  return { data: [contour], layout: flat(theme, map.titles, { range: ends(map.x), constrain: "domain" }, y) };
}

/** The box of the 3D view. It is tall enough for a start that lies off the slice. */
export function surfaceBox({ map, minimum, kind }, run) {
  const costs = map.cost.flatMap((row) => [Math.min(...row), Math.max(...row)]);
  const high = Math.max(...costs, kind === "descent" ? run.path[0][2] : 0);
  const low = Math.min(...costs, minimum);
  return { low: [map.x[0], map.y[0], low - 0.02 * (high - low)], high: [map.x.at(-1), map.y.at(-1), high] };
}

export function surfaceChart({ map }, box, theme, width, height) {
  const thin = (values) => Array.from(values).filter((_, i) => i % 2 === 0);
  const mesh = (values) => ({
    show: true,
    start: values[0],
    end: values.at(-1),
    size: values[8] - values[0],
    color: theme.rings,
    width: 1,
    highlight: false,
  });
  const surface = {
    type: "surface",
    x: thin(map.x),
    y: thin(map.y),
    z: thin(map.cost).map(thin),
    surfacecolor: thin(map.relief).map(thin),
    colorscale: scale(theme.solid),
    contours: { x: mesh(map.x), y: mesh(map.y), z: { highlight: false } },
    lighting: { ambient: 0.95, diffuse: 0.1, specular: 0 },
    showscale: false,
    hoverinfo: "skip",
  };
  const axis = (text, i) => ({
    title: { text, font: { size: 12 } },
    range: [box.low[i], box.high[i]],
    gridcolor: theme.grid,
    zeroline: false,
    showspikes: false,
    nticks: 5,
    tickangle: 0,
    exponentformat: Math.abs(box.high[i]) > 1e-3 && Math.abs(box.high[i]) < 1e6 ? "none" : "e",
  });
  // The field of view is vertical, so a narrow panel needs a smaller box.
  const size = Math.min(0.98, (0.97 * width) / height);
  const scene = {
    xaxis: axis(map.titles[0], 0),
    yaxis: axis(map.titles[1], 1),
    zaxis: axis("cost", 2),
    aspectmode: "manual",
    aspectratio: { x: size, y: size, z: size * Math.min(Math.max(height / width, 0.8), 1.25) },
    camera: { eye: { x: 1.0, y: -1.65, z: 1.2 }, center: { x: -0.07, y: -0.04, z: -0.12 } },
    hovermode: false,
  };
  return { data: [surface], layout: { ...base(theme), margin: { l: 0, r: 0, t: 0, b: 0 }, scene } };
}
