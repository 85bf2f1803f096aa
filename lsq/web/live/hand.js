// The user's own line: the point of the map under the pointer, or the line that they drag by its handles.
import { element, formatNumber } from "./format.js";
import { isInside } from "./geometry.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_PIXELS = 5;
const KEY_PAUSE_MS = 1500;

export class Hand {
  /** `start(coefficients, isDragged)` is called when the user lets go. */
  constructor({ line, contour }, onMoved, start) {
    Object.assign(this, { line, contour, onMoved, start, point: null, isHeld: false });
    this.readout = line.stage.appendChild(element("output", "", "lsq-readout"));
    this.readout.dataset.testid = "lsq-hand";
    this.handles = ["Left", "Right"].map((side, i) => this.makeHandle(side, i));
    contour.onClick = (point) => this.view.takesStart && this.start(this.at("coefficients", point), false);
    contour.area.addEventListener("pointermove", (event) => this.pointAt(contour.pixelOf(event)));
    contour.area.addEventListener("pointerleave", () => this.drop());
    Object.assign(contour.area, {
      tabIndex: 0,
      role: "application",
      ariaLabel: "The map. The arrow keys try a point, and Enter starts from it.",
    });
    contour.area.onblur = () => this.drop();
    contour.area.onkeydown = (event) => this.keyOnMap(event);
  }

  update(view, model) {
    Object.assign(this, { view, model });
  }

  /** The solution or the coefficients at a point of the map. */
  at(name, point) {
    const [centre, across, up] = this.view.slice[name];
    const [x, y] = [0, 1].map((i) => point[i] - this.view.map.optimum[i]);
    return Array.from(centre, (value, j) => value + x * across[j] + y * up[j]);
  }

  /** Null while there is no line to show. */
  get state() {
    if (!this.point) return null;
    const solution = this.at("solution", this.point);
    const cost = this.model.costAt(solution);
    const { names, axes } = this.view.map;
    const coefficients = this.at("coefficients", this.point);
    const parts = names.map((name, i) => `${name} ${formatNumber(coefficients[axes[i]], 4)}`);
    const text = [...parts, ...(this.model.cost ? [`cost ${formatNumber(cost, 4)}`] : [])].join(", ");
    return { solution, point: [...this.point, cost], text, isHeld: this.isHeld };
  }

  pointAt(pixel) {
    const { frame } = this.contour;
    if (!frame || !isInside(pixel, frame.low, frame.high)) return;
    [this.point, this.isHeld] = [frame.toData(pixel), false];
    this.onMoved();
  }

  drop() {
    clearTimeout(this.timer);
    [this.point, this.isHeld] = [null, false];
    this.onMoved();
  }

  keyOnMap(event) {
    const pixel = this.contour.frame.toPixels(this.point ?? this.view.map.optimum);
    if (ARROWS[event.key]) this.pointAt(pixel.map((value, i) => value + KEY_PIXELS * ARROWS[event.key][i]));
    else if (event.key === "Enter" && this.point) this.contour.onClick(this.point);
    else return;
    event.preventDefault();
  }

  makeHandle(side, which) {
    const handle = this.line.stage.appendChild(element("div", "", "lsq-handle"));
    Object.assign(handle, {
      tabIndex: 0,
      role: "slider",
      ariaLabel: `${side} handle of the line`,
      ariaOrientation: "vertical",
      hidden: true,
    });
    const letGo = () => {
      clearTimeout(this.timer);
      this.isDragging = false;
      handle.onpointermove = null;
      if (this.isUnsent) this.start(this.at("coefficients", this.point), true);
      this.isUnsent = false;
    };
    handle.onpointerdown = (down) => {
      this.isDragging = true;
      handle.setPointerCapture(down.pointerId);
      handle.onpointermove = (event) => this.pull(which, this.line.pixelOf(event)[1]);
    };
    handle.onpointerup = handle.onpointercancel = letGo;
    handle.onkeydown = (event) => {
      const [across, down] = ARROWS[event.key] ?? [0, 0];
      if (event.key === "Enter") letGo();
      if (!across && !down) return;
      event.preventDefault();
      this.pull(which, this.grips[which].pixel[1] + KEY_PIXELS * (down - across));
      clearTimeout(this.timer);
      this.timer = setTimeout(letGo, KEY_PAUSE_MS);
    };
    return handle;
  }

  /** Newton's method finds the point of the map whose line passes through the handles. For a line, one step does. */
  pull(which, height) {
    const { map } = this.view;
    const { frame } = this.line;
    const wanted = this.grips.map((grip, i) =>
      i === which ? Math.min(Math.max(height, frame.low[1]), frame.high[1]) : grip.pixel[1],
    );
    const misses = (point) =>
      this.grips.map(
        ({ row }, i) =>
          this.model.predict(row, this.at("solution", point)) - this.model.fromShown(frame.toData([0, wanted[i]])[1]),
      );
    const nudges = [map.x, map.y].map((values) => (values[1] - values[0]) / 100);
    let point = this.isHeld
      ? this.point
      : this.runPoint.every(Number.isFinite) &&
          isInside(this.runPoint, [map.x[0], map.y[0]], [map.x.at(-1), map.y.at(-1)])
        ? this.runPoint
        : map.optimum;
    for (let round = 0; round < 8; round++) {
      const [e, f = 0] = misses(point);
      const [[a, c = 0], [b, d]] = [0, 1].map((axis) =>
        misses(point.map((value, i) => value + (i === axis ? nudges[i] : 0))).map(
          (miss, i) => (miss - [e, f][i]) / nudges[axis],
        ),
      );
      point =
        this.grips.length === 1
          ? [point[0] - e / a, 0]
          : [point[0] - (d * e - b * f) / (a * d - b * c), point[1] - (a * f - c * e) / (a * d - b * c)];
    }
    const reached = this.grips.every(
      ({ row }, i) =>
        Math.abs(frame.toPixels([0, this.model.shown(row, this.at("solution", point))])[1] - wanted[i]) < 1,
    );
    if (!reached) return;
    Object.assign(this, { point, isHeld: true, isUnsent: true });
    this.grips[which].pixel[1] = wanted[which];
    this.onMoved();
  }

  /** The handles sit on the user's line while they hold one, and otherwise on the run's. */
  place(runSolution, runPoint, state) {
    const { data, slice } = this.view;
    const { frame } = this.line;
    const size = slice.solution[0].length;
    const inView =
      data.along && size <= 2 && data.strands.length === 1
        ? [...data.along.keys()].filter((i) =>
            isInside([frame.toPixels([data.along[i], 0])[0]], [frame.low[0]], frame.high),
          )
        : [];
    const shares = inView.length < 2 ? [] : [0.15, 0.85].slice(2 - size);
    this.runPoint = [runPoint[0], runPoint[1]];
    this.grips = shares.map((share) => {
      const at = inView[Math.floor(share * inView.length)];
      const row = data.strands[0][at];
      const [x, y] = frame.toPixels([
        data.along[at],
        this.model.shown(row, state?.isHeld ? state.solution : runSolution),
      ]);
      return { row, pixel: [x, Math.min(Math.max(Number.isNaN(y) ? 0 : y, frame.low[1]), frame.high[1])] };
    });
    this.handles.forEach((handle, i) => {
      const pixel = this.grips[i]?.pixel;
      handle.hidden = !pixel;
      if (!pixel) return;
      handle.style.transform = `translate(${pixel[0]}px, ${pixel[1]}px)`;
      handle.ariaValueNow = formatNumber(frame.toData(pixel)[1], 4).replace("−", "-");
    });
    const text = state ? `Your line: ${state.text}` : "";
    if (this.readout.textContent !== text) this.readout.textContent = text;
  }
}
