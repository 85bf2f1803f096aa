// The cost surface in three dimensions, painted tile by tile from the back. Dragging turns it.
import { shade } from "./colours.js";
import { mix } from "./geometry.js";
import { overlap, Panel } from "./panel.js";
import { ticks } from "./ticks.js";

const MESH_GAP = 8; // grid points
const KEYS = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] };

export class SolidPanel extends Panel {
  constructor(figure, onMoved) {
    super(figure, onMoved);
    this.camera = { turn: 0.55, tilt: 0.55 };
    Object.assign(this.stage, { tabIndex: 0, role: "img", ariaLabel: "The cost surface. The arrow keys turn it." });
    this.stage.onpointerdown = (down) => {
      let last = down;
      this.stage.setPointerCapture(down.pointerId);
      this.stage.onpointermove = (event) => {
        this.turn(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      };
    };
    this.stage.onpointerup = this.stage.onpointercancel = () => {
      this.stage.onpointermove = null;
      this.repaint();
    };
    this.stage.onkeydown = (event) => {
      if (!KEYS[event.key]) return;
      event.preventDefault();
      this.turn(...KEYS[event.key]);
    };
  }

  turn(across, down) {
    const { turn, tilt } = this.camera;
    this.camera = { turn: turn - across / 100, tilt: Math.min(Math.max(tilt + down / 150, 0.05), 1.45) };
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.repaint();
    });
  }

  /** `chart` has the `map`, the `box` to draw it in, and the `theme`. */
  paint(context, { map, box, theme }) {
    const { turn, tilt } = this.camera;
    const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
    const room = [Math.max(this.width - 76, 40), Math.max(this.height - 52, 40)];
    const tall = Math.min(Math.max((0.85 * room[1]) / room[0], 0.6), 1.15);
    const scale = Math.min(room[0] / Math.SQRT2, room[1] / (Math.SQRT2 * Math.sin(tilt) + tall * Math.cos(tilt)));
    // In the unit cube around the origin.
    const project = (x, y, z) => [
      this.width / 2 + 14 + scale * (x * cos + y * sin),
      this.height / 2 - 14 - scale * ((y * cos - x * sin) * Math.sin(tilt) + z * tall * Math.cos(tilt)),
    ];
    const toCube = (point) => [0, 1, 2].map((i) => (point[i] - box.low[i]) / (box.high[i] - box.low[i]) - 0.5);
    this.frame = { ...box, toPixels: (point) => project(...toCube(point)) };

    const near = [Math.sign(sin || 1) / 2, -Math.sign(cos || 1) / 2]; // the corner of the floor that faces us
    const marks = [0, 1, 2].map((i) =>
      ticks(
        [box.low[i], box.high[i]],
        Math.max(scale / 45, i === 2 ? 5 : 3.5),
        i === 1 && map.axes[1] === null ? "none" : "",
      ).map(([value, text]) => [toCube([value, value, value])[i], text]),
    );
    paintWalls(context, project, near, marks, theme);
    // A bowl is smooth enough for coarse tiles, and anything is while it turns.
    paintTiles(context, project, near, map, toCube, theme, map.isConvex || this.stage.onpointermove ? 2 : 1);
    return axisLabels(project, near, marks, map.titles, scale, this.width);
  }
}

function trace(context, project, points) {
  context.beginPath();
  for (const point of points) context.lineTo(...project(...point));
}

function paintWalls(context, project, [x, y], marks, theme) {
  const lines = [
    ...marks[0].map(([at]) => [
      [at, y, -0.5],
      [at, -y, -0.5],
      [at, -y, 0.5],
    ]),
    ...marks[1].map(([at]) => [
      [x, at, -0.5],
      [-x, at, -0.5],
      [-x, at, 0.5],
    ]),
    ...marks[2].map(([at]) => [
      [x, -y, at],
      [-x, -y, at],
      [-x, y, at],
    ]),
    [
      [x, -y, -0.5],
      [x, y, -0.5],
      [-x, y, -0.5],
    ],
  ];
  context.strokeStyle = theme.grid;
  for (const line of lines) {
    trace(context, project, line);
    context.stroke();
  }
}

/** The part of a polygon, or of an open line, under the cube's lid. */
function underLid(points, isClosed) {
  return points.flatMap((point, i) => {
    const next = points[isClosed ? (i + 1) % points.length : i + 1];
    const crossing =
      next && point[2] > 0.5 !== next[2] > 0.5 ? [mix(point, next, (0.5 - point[2]) / (next[2] - point[2]))] : [];
    return point[2] > 0.5 ? crossing : [point, ...crossing];
  });
}

function paintTiles(context, project, near, map, toCube, theme, stride) {
  const side = (map.x.length - 1) / stride;
  const grid = Array.from({ length: side + 1 }, (_, j) =>
    Array.from({ length: side + 1 }, (_, i) =>
      toCube([map.x[stride * i], map.y[stride * j], map.cost[stride * j][stride * i]]),
    ),
  );
  const fromBack = (sign) => Array.from({ length: side }, (_, i) => (sign > 0 ? i : side - 1 - i));
  for (const j of fromBack(near[1])) {
    for (const i of fromBack(near[0])) {
      const corners = [grid[j][i], grid[j][i + 1], grid[j + 1][i + 1], grid[j + 1][i]];
      if (corners.some((corner) => Number.isNaN(corner[2]))) continue;
      const light = Math.tanh((side * (corners[2][2] - corners[0][2])) / 4);
      const colour = shade(theme.solid, map.relief[stride * j + 1][stride * i + 1]).map(
        (value) => value * (0.95 + 0.05 * light),
      );
      // Each tile overlaps its neighbours a little, or the page would show through the seams.
      const middle = mix(corners[0], corners[2], 0.5);
      trace(
        context,
        project,
        underLid(
          corners.map((corner) => mix(middle, corner, 1 + 0.32 / stride)),
          true,
        ),
      );
      context.fillStyle = `rgb(${colour.map(Math.round)})`;
      context.fill();
      const meshed = [(stride * j) % MESH_GAP === 0 && [0, 1], (stride * i) % MESH_GAP === 0 && [0, 3]].filter(Boolean);
      for (const ends of meshed) {
        trace(
          context,
          project,
          underLid(
            ends.map((end) => mix(middle, corners[end], 1 - 0.4 / stride)),
            false,
          ),
        );
        context.strokeStyle = theme.rings;
        context.stroke();
      }
    }
  }
}

function axisLabels(project, [x, y], marks, titles, scale, width) {
  const outward = (point, axis, pixels) =>
    project(...point.map((value, i) => (i === axis ? value + (Math.sign(value) * pixels) / scale : value)));
  const centre = project(0, 0, 0)[0];
  const label = (text, [left, top]) => [
    text,
    left,
    top + 8,
    left < centre - 8 ? "end" : left > centre + 8 ? "start" : "middle",
  ];
  const edges = [(at) => [at, y, -0.5], (at) => [x, at, -0.5]];
  const pillar = project(x, -y, 0)[0] < project(-x, y, 0)[0] ? [x, -y] : [-x, y];
  const [left, top] = project(...pillar, 0.5);
  const short = (title) => (title.length > 22 ? `${title.slice(0, 21)}…` : title);
  return [
    ...edges.flatMap((edge, axis) => {
      const [along, below] = project(...edge(0));
      const title = [
        short(titles[axis]),
        along + (along < centre ? -14 : 22),
        below + 40,
        along < centre ? "middle" : "start",
      ];
      return [
        ...marks[axis]
          .filter(([at]) => Math.abs(at) < 0.47)
          .map(([at, text]) => label(text, outward(edge(at), 1 - axis, 7)))
          .filter((mark) => !overlap(mark, title, width)),
        title,
      ];
    }),
    ...marks[2]
      .filter(([at]) => at > -0.45)
      .map(([at, text]) => [text, left - 5, project(...pillar, at)[1] + 4, "end"]),
    ["cost", left - 5, Math.max(top - 12, 10), "end"],
  ];
}
