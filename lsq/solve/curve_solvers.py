"""Levenberg-Marquardt, and SciPy's least_squares, as methods for a curve."""

from dataclasses import dataclass

import numpy as np

from lsq.base import Array
from lsq.model.curve_model import MANY_ROWS, CurveModel, as_curve, joined
from lsq.model.model import Model
from lsq.solve.descent.verdict import of_curve
from lsq.solve.fit import Fit, Outcome, Pace, Solver, Trace, Verdict
from lsq.solve.rough_start import is_same_minimum, rough_start
from lsq.solve.search import Solution, levenberg_marquardt, scipy_least_squares
from lsq.wording import count

Start = tuple[float | str, ...] | None


@dataclass(frozen=True)
class Marquardt(Solver):
    label = "Levenberg-Marquardt"
    pace = Pace.DESCENT

    start: Start = None

    def solve(self, model: Model) -> Fit:
        curves = as_curve(model)
        found = self.solutions(curves)
        steps = np.arange(max(len(one.path.rss) for one in found))
        # A level that has arrived waits for the others.
        waiting = [(one.path, np.minimum(steps, len(one.path.rss) - 1)) for one in found]
        parameters = np.hstack([path.thetas[at] for path, at in waiting])
        costs = np.sum([path.rss[at] for path, at in waiting], axis=0) / model.total_weight
        verdict = of_curve(curves, found, f" in {count(len(steps) - 1, 'step')}")
        return _fit(curves, self, verdict, found, Trace(steps, parameters, costs))

    def solutions(self, model: CurveModel) -> list[Solution]:
        if self.start is not None:
            return model.from_start(self.start)
        return model.best if len(model.y) > MANY_ROWS else model.once("from afar", lambda: _from_afar(model))

    def script(self, fit: Fit) -> list[str]:
        return _scipy_script(fit, fit.solution, "  # lsq's answer, which SciPy now confirms or improves")


def _from_afar(model: CurveModel) -> list[Solution]:
    found = []
    for part, start, best in zip(model.parts, model.by_level(rough_start(model)), model.best, strict=True):
        run = levenberg_marquardt(model.curve, part, start) if best.diagnosis.at_minimum else best
        found.append(run if is_same_minimum(run, best, part) else best)
    return found


@dataclass(frozen=True)
class ScipyCurve(Solver):
    label = "SciPy"
    pace = Pace.DIRECT

    start: Start = None

    def first(self, model: CurveModel) -> Array:
        if self.start is not None:
            return model.start_from(self.start)
        return np.concatenate([one.path.thetas[0] for one in Marquardt().solutions(model)])

    def solve(self, model: Model) -> Fit:
        curves = as_curve(model)
        pairs = zip(curves.parts, curves.by_level(self.first(curves)), strict=True)
        found = [scipy_least_squares(curves.curve, *pair) for pair in pairs]
        return _fit(curves, self, of_curve(curves, found, " with SciPy's least_squares"), found, None)

    def script(self, fit: Fit) -> list[str]:
        return _scipy_script(fit, self.first(as_curve(fit.model)), "")


def _fit(model: CurveModel, solver: Solver, verdict: Verdict, found: list[Solution], trace: Trace | None) -> Fit:
    why = "it has not reached a minimum" if verdict.outcome is Outcome.SHORT else ""
    return Fit(model, solver, verdict, joined(found), joined(found), trace, why_no_errors=why)


def _scipy_script(fit: Fit, start: Array, remark: str) -> list[str]:
    return [
        "from scipy.optimize import least_squares",
        "",
        f"start = np.array({start.tolist()}){remark}",
        "unit = np.where(start == 0, 1, abs(start))  # SciPy's tolerances suit numbers near 1",
        "root = np.sqrt(w / (w @ y**2 or 1))",
        "theta = unit * least_squares(",
        "    lambda u: root * (predict(u * unit, data) - y),",
        "    start / unit,",
        "    lambda u: root[:, None] * jacobian(u * unit, data) * unit,",
        '    bounds=(low / unit, high / unit), x_scale="jac", ftol=1e-15, xtol=1e-15, gtol=1e-15,',
        ").x",
    ]
