// The only file that reads Plotly's internals. The browser tests check it against what Plotly draws.

/** A 2D plot's area in pixels, and the maps between data and pixels. */
export function flatFrame(plot) {
  const { xaxis, yaxis } = plot._fullLayout;
  // Far outside the window, only the direction matters.
  const along = (axis) => (value) => {
    const linear = axis.type === "log" ? Math.log10(Math.max(value, 1e-300)) : value;
    return axis._offset + axis._b + axis._m * linear;
  };
  const back = (axis, pixel) => (pixel - axis._offset - axis._b) / axis._m;
  const [x, y] = [along(xaxis), along(yaxis)];
  return {
    low: [xaxis._offset, yaxis._offset],
    high: [xaxis._offset + xaxis._length, yaxis._offset + yaxis._length],
    toPixels: (point) => [x(point[0]), y(point[1])],
    toData: (pixel) => [back(xaxis, pixel[0]), back(yaxis, pixel[1])],
  };
}

const sceneOf = (plot) => plot._fullLayout?.scene?._scene;

const transform = (matrix, vector) =>
  [0, 1, 2, 3].map((row) => vector.reduce((sum, value, column) => sum + matrix[4 * column + row] * value, 0));

/** The map from a 3D plot's data to pixels; null until it has drawn, or where there is no WebGL. */
export function solidFrame(plot) {
  const scene = sceneOf(plot);
  if (!scene?.glplot?.cameraParams) return null;
  const { model, view, projection } = scene.glplot.cameraParams;
  const { l, t, w, h } = plot._fullLayout._size;
  return (point) => {
    const scaled = [...Array.from(point, (value, axis) => value * scene.dataScale[axis]), 1];
    const [x, y, , depth] = transform(projection, transform(view, transform(model, scaled)));
    return depth > 0 ? [l + (w * (1 + x / depth)) / 2, t + (h * (1 - y / depth)) / 2] : [NaN, NaN];
  };
}

export const cameraOf = (plot) => (sceneOf(plot)?.glplot ? sceneOf(plot).getCamera() : undefined);

/** Calls back after each WebGL frame, so that the overlay turns with the camera. */
export function afterSolidFrames(plot, callback) {
  const glplot = sceneOf(plot)?.glplot;
  if (!glplot || glplot.onrender?.followed) return;
  const original = glplot.onrender;
  glplot.onrender = Object.assign(
    () => {
      original?.();
      callback();
    },
    { followed: true },
  );
}
