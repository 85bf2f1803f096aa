"""Levenberg-Marquardt, and SciPy's least_squares, as methods for a curve."""

from dataclasses import dataclass

import numpy as np

from lsq.base import Array
from lsq.curves import Solution, levenberg_marquardt, scipy_least_squares
from lsq.model.nonlinear import MANY_ROWS, CurveProblem, as_curve, joined
from lsq.model.problem import Problem
from lsq.solvers.result import Fit, Outcome, Pace, Solver, Trace, Verdict
from lsq.solvers.rough import is_same_minimum, rough_start
from lsq.solvers.verdict import of_curve
from lsq.wording import count

Start = tuple[float | str, ...] | None


@dataclass(frozen=True)
class Marquardt(Solver):
    label = "Levenberg-Marquardt"
    pace = Pace.DESCENT

    start: Start = None

    def solve(self, problem: Problem) -> Fit:
        curves = as_curve(problem)
        found = self.solutions(curves)
        steps = np.arange(max(len(one.path.rss) for one in found))
        # A level that has arrived waits for the others.
        waiting = [(one.path, np.minimum(steps, len(one.path.rss) - 1)) for one in found]
        parameters = np.hstack([path.thetas[at] for path, at in waiting])
        costs = np.sum([path.rss[at] for path, at in waiting], axis=0) / problem.total_weight
        verdict = of_curve(curves, found, f" in {count(len(steps) - 1, 'step')}")
        return _fit(curves, self, verdict, found, Trace(steps, parameters, costs))

    def solutions(self, problem: CurveProblem) -> list[Solution]:
        if self.start is not None:
            return problem.from_start(self.start)
        return problem.best if len(problem.y) > MANY_ROWS else problem.once("from afar", lambda: _from_afar(problem))

    def script(self, fit: Fit) -> list[str]:
        return _scipy_script(fit, fit.solution, "  # lsq's answer, which SciPy now confirms or improves")


def _from_afar(problem: CurveProblem) -> list[Solution]:
    found = []
    for part, start, best in zip(problem.parts, problem.by_level(rough_start(problem)), problem.best, strict=True):
        run = levenberg_marquardt(problem.curve, part, start) if best.diagnosis.at_minimum else best
        found.append(run if is_same_minimum(run, best, part) else best)
    return found


@dataclass(frozen=True)
class ScipyCurve(Solver):
    label = "SciPy"
    pace = Pace.DIRECT

    start: Start = None

    def first(self, problem: CurveProblem) -> Array:
        if self.start is not None:
            return problem.start_from(self.start)
        return np.concatenate([one.path.thetas[0] for one in Marquardt().solutions(problem)])

    def solve(self, problem: Problem) -> Fit:
        curves = as_curve(problem)
        pairs = zip(curves.parts, curves.by_level(self.first(curves)), strict=True)
        found = [scipy_least_squares(curves.curve, *pair) for pair in pairs]
        return _fit(curves, self, of_curve(curves, found, " with SciPy's least_squares"), found, None)

    def script(self, fit: Fit) -> list[str]:
        return _scipy_script(fit, self.first(as_curve(fit.problem)), "")


def _fit(problem: CurveProblem, solver: Solver, verdict: Verdict, found: list[Solution], trace: Trace | None) -> Fit:
    why = "it has not reached a minimum" if verdict.outcome is Outcome.SHORT else ""
    return Fit(problem, solver, verdict, joined(found), joined(found), trace, why_no_errors=why)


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
