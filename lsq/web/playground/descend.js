// Plain gradient descent, for a page with no Python behind it. The tests hold it to the library's steps.
import { formatCount, formatNumber } from "../live/format.js";

const WORK = 3e5; // residuals that one run may compute, so that a drag stays smooth
const WHOLE_STEPS = 200; // after these, ever fewer are kept
const BLOW_UP = 1e8;

const combine = (weights, rows, base) =>
  Array.from(rows[0], (_, j) => rows.reduce((sum, row, i) => sum + weights[i] * row[j], base?.[j] ?? 0));
const dot = (row, vector) => row.reduce((sum, cell, j) => sum + cell * vector[j], 0);

/** A run as scene.py sends one. `horizon`, if given, is the step to show; `effort` multiplies the work allowed. */
export function descend({ plan, backdrop, slider }, model, start, firstRate, { horizon, effort }) {
  const solutionOf = (parameters) => combine(parameters, plan.toSolution, plan.solutionAtZero);
  const minimumAt = (parameters) => {
    const coefficients = combine(parameters, plan.toCoefficients);
    return plan.minima.findIndex((minimum, i) =>
      minimum.every((value, j) => Math.abs(coefficients[j] - value) <= plan.allowed[i][j]),
    );
  };
  const run = { rate: firstRate, steps: [], path: [], solutions: [], coefficients: [], rSquared: [] };
  const record = (step, parameters) => {
    const solution = solutionOf(parameters);
    run.steps.push(step);
    run.path.push([
      ...backdrop.map.axes.map((axis) => (axis === null ? 0 : parameters[axis] * plan.units[axis])),
      model.costAt(solution),
    ]);
    run.solutions.push(solution);
    run.coefficients.push(combine(parameters, plan.toCoefficients));
    run.rSquared.push(model.rSquared(solution));
  };

  const most = Math.min(plan.steps, Math.ceil((effort * WORK) / (model.cost.rows.length * start.length)));
  let [parameters, rate, step, arrival, nextKept] = [
    combine(start, plan.fromCoefficients),
    firstRate,
    0,
    null,
    WHOLE_STEPS,
  ];
  record(0, parameters);
  const ceiling = plan.untilConverged ? BLOW_UP * Math.max(run.path[0][2], model.variation) : 1e300;
  let blewUp = false;
  while (true) {
    if (arrival === null && minimumAt(parameters) >= 0) arrival = step;
    if (step === most || blewUp || (plan.untilConverged && arrival !== null)) break;
    const gradient = model.gradient(solutionOf(parameters));
    let next = parameters.map((value, i) => value - rate * dot(plan.toSolution[i], gradient));
    if (plan.limits) next = next.map((value, i) => Math.min(Math.max(value, plan.limits[0][i]), plan.limits[1][i]));
    if ((blewUp = !next.every((value) => Math.abs(value) < 1e150))) break;
    [parameters, rate, step] = [next, rate * plan.decay, step + 1];
    // In pairs, since an even stride would hide a zigzag.
    if (step <= WHOLE_STEPS || step >= nextKept || step === horizon) {
      record(step, parameters);
      blewUp = !(run.path.at(-1)[2] <= ceiling);
      if (step > nextKept) nextKept = Math.ceil(1.05 * step);
    }
  }
  if (run.steps.at(-1) < step) record(step, parameters);
  const grew = blewUp || run.path.at(-1)[2] > 10 * Math.max(run.path[0][2], model.variation);
  const hasDiverged = slider.limit ? firstRate > slider.limit && arrival !== step : grew;
  const shown = horizon === undefined ? {} : { cursor: run.steps.findLastIndex((own) => own <= horizon) };
  return {
    ...run,
    ...shown,
    ...verdict(hasDiverged, minimumAt(parameters), arrival ?? step, slider, model, most < plan.steps),
  };
}

function verdict(hasDiverged, minimum, steps, { limit }, model, isCut) {
  const count = `${formatCount(steps)} step${steps === 1 ? "" : "s"}`;
  const say = (status, tone, headline, detail) => ({ status, tone, headline, detail });
  if (hasDiverged)
    return say(
      "diverged",
      "error",
      "Diverged.",
      `The steps overshoot. ${limit ? `Keep the rate under ${formatNumber(limit, 6)}.` : "Lower the rate."}`,
    );
  if (model.isSampled)
    return say(
      "not_converged",
      "note",
      `Ran ${count} on a sample of the rows.`,
      "The star is the minimum for all of them.",
    );
  if (minimum === 0)
    return say("ok", "good", `Converged in ${count}.`, "Every coefficient is within 7 digits of the optimum.");
  if (minimum > 0)
    return say(
      "ok",
      "warning",
      `Stopped in another minimum after ${count}.`,
      "The black star is the lowest that was found.",
    );
  return say(
    "not_converged",
    "warning",
    `Not converged after ${count}.`,
    isCut ? "This page stops there, to stay quick." : "",
  );
}
