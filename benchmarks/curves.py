"""Curves with no start, against SciPy's curve_fit given the answer as its start."""

import os
import statistics
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

from benchmarks.measuring import MILLION, Rows, medians, ms
from lsq.formula import numpy_source, python_names
from lsq.model.curve import Curve
from lsq.model.named_curves import NAMED_CURVES
from lsq.solve.search import Points, search
from tests.search.problems import MODELS, nist_problems, noisy_curve

SEEDS = 50


def nist() -> Rows:
    """Needs LSQ_REFERENCE_DATA."""
    if not (folder := os.environ.get("LSQ_REFERENCE_DATA")):
        return
    times = []
    for curve, points, certified in nist_problems(Path(folder)).values():
        answer = [certified["values"][name] for name in curve.names]
        rival = partial(curve_fit, _as_numpy(curve), np.array(points.inputs), points.y, answer)
        times.append(medians(partial(_from_text, curve, points.inputs, points.y), rival, rounds=3))
    for label, summary in (("median", statistics.median), ("worst", max)):
        ours, theirs = map(summary, zip(*times, strict=True))
        against = f"curve_fit from the answer: {1000 * theirs:.1f} ms"
        yield f"NIST's {len(times)} curves, no start: {label}", ms(ours), against, f"{ours / theirs:,.0f}× the time"


def decay() -> Rows:
    for key, truth in (("decay", [5.0, 2.0]), ("decay-offset", [5.0, 2.0, 1.0])):
        yield _decay(key, truth)


def _decay(key: str, truth: list[float]) -> tuple[str, str, str, str]:
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, MILLION)
    y = MODELS[key](x, *truth) + rng.normal(0, 0.1, MILLION)
    mine = partial(_from_text, NAMED_CURVES[key].curve(["x"], "x"), [x], y)
    rival = partial(curve_fit, MODELS[key], x, y, truth)
    np.testing.assert_allclose(mine(), rival()[0], rtol=1e-6)
    ours, theirs = medians(mine, rival)
    work = f"{NAMED_CURVES[key].title}, 1M rows, no start"
    return work, ms(ours), f"curve_fit from the truth: {ms(theirs)}", f"{ours / theirs:.2f}× the time"


def reliability() -> Rows:
    """How many seeded noisy curves reach the minimum that SciPy finds from the true parameters."""
    problems = [noisy_curve(key, seed) for key in NAMED_CURVES for seed in range(SEEDS)]
    ours = theirs = aliased = 0
    for problem in problems:
        theta = search(problem.curve, problem.points).best.theta
        ours += problem.is_solved_by(theta)
        aliased += problem.is_aliased(theta)
        with warnings.catch_warnings(action="ignore"):
            try:
                theirs += problem.is_solved_by(curve_fit(MODELS[problem.key], problem.x, problem.y)[0])
            except RuntimeError:
                continue
    yield (
        f"{len(problems)} noisy curves in odd units, no start",
        f"{ours} solved, {aliased} aliased",
        f"curve_fit with no start: {theirs} solved",
        f"{ours / len(problems):.1%} against {theirs / len(problems):.1%}",
    )


def _from_text(curve: Curve, inputs: list[np.ndarray], y: np.ndarray) -> np.ndarray:
    """Parses and differentiates again, so that nothing is cached."""
    fresh = Curve.of(curve.formula.text, curve.columns, curve.columns[0])
    return search(fresh, Points.of(inputs, y)).best.theta


def _as_numpy(curve: Curve) -> Callable[..., np.ndarray]:
    """The function that a user of curve_fit would write."""
    names = python_names([*curve.columns, *curve.names])
    columns, parameters = (", ".join(names[name] for name in group) for group in (curve.columns, curve.names))
    model = eval(f"lambda {columns}, {parameters}: {numpy_source(curve.formula.tree, names)}", {"np": np})
    return lambda inputs, *theta: model(*inputs, *theta)
