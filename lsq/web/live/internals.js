// Every use of Plotly's private parts is in this file. requirements.txt bounds the version, and a browser test
// holds these positions to Plotly's own.

const axesOf = ({ _fullLayout: layout }) => [layout.xaxis, layout.yaxis];
const sceneOf = (graph) => graph._fullLayout?.scene?._scene;

/** Returns the corners of a flat chart's plotting area in pixels, and the conversions to and from its data. */
export function flatFrame(graph) {
  const [x, y] = axesOf(graph);
  const place = (axis, value) => axis._offset + axis._b + axis._m * axis.c2l(value, true);
  return {
    low: [x._offset, y._offset],
    high: [x._offset + x._length, y._offset + y._length],
    toPixels: (point) => [place(x, point[0]), place(y, point[1])],
    toData: (pixel) => [x.p2c(pixel[0] - x._offset), y.p2c(pixel[1] - y._offset)],
  };
}

/** Returns the ranges on show, as powers of ten on a log axis and as milliseconds on a date axis. */
export const shownRanges = (graph) => axesOf(graph).map((axis) => axis.range.map((end) => axis.r2l(end)));

/** Tells the reset button and a double click where to go. Plotly would keep the first ranges that it ever drew. */
export function setHomeRanges(graph, ranges) {
  axesOf(graph).forEach(
    (axis, i) => ([axis._rangeInitial0, axis._rangeInitial1] = ranges[i].map((end) => axis.l2r(end))),
  );
}

const transform = (matrix, vector) =>
  vector.map((_, row) => vector.reduce((sum, value, column) => sum + matrix[4 * column + row] * value, 0));

/** Returns the conversion from a point of the 3D scene to pixels, as its camera now stands. */
export function solidFrame(graph) {
  const { glplot, dataScale } = sceneOf(graph);
  const { l: left, t: top, w: width, h: height } = graph._fullLayout._size;
  const { model, view, projection } = glplot.cameraParams;
  const toPixels = (point) => {
    const scaled = [...dataScale.map((scale, i) => scale * point[i]), 1];
    const [x, y, , w] = transform(projection, transform(view, transform(model, scaled)));
    return [left + ((1 + x / w) * width) / 2, top + ((1 - y / w) * height) / 2];
  };
  return { low: [left, top], high: [left + width, top + height], toPixels };
}

export const cameraOf = (graph) => sceneOf(graph)?.getCamera();

/** Stops the camera. Plotly lets it run on until the next frame, so without a GPU a small drag would spin it. */
export function stopCamera(graph) {
  const view = sceneOf(graph)?.camera.view;
  view?.idle(view.lastT());
}

/** Hides or shows a 3D scene's lines and markers. Plotly's own `restyle` would build the whole surface again. */
export function showSolidMarks(graph, areShown) {
  const { glplot, traces } = sceneOf(graph);
  for (const { linePlot, scatterPlot } of Object.values(traces)) {
    for (const object of [linePlot, scatterPlot].filter(Boolean)) {
      if (areShown !== glplot.objects.includes(object)) glplot[areShown ? "add" : "remove"](object);
    }
  }
}

/** Hides or shows the flat traces with these uids, and every annotation, without drawing the rest again. */
export function showFlatMarks(graph, uids, areShown) {
  const selector = [".annotation", ...uids.map((uid) => `.trace${uid}`)].join();
  for (const node of graph.querySelectorAll(selector)) node.style.visibility = areShown ? "" : "hidden";
}
