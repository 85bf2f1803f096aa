"""The methods side by side."""

import time
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from lsq import progress
from lsq.model.build import build_problem
from lsq.model.problem import Problem
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.descent import Descent
from lsq.solvers.exact import Ols
from lsq.solvers.result import Fit, Solver, Status
from lsq.solvers.scikit import Scikit


@dataclass(frozen=True, eq=False)
class Entry:
    fit: Fit
    seconds: float
    digits: float  # that its worst coefficient shares with OLS


def side_by_side(problem: Problem, descent: Descent) -> list[Entry]:
    progress.announce("Running scikit-learn")
    import_module("sklearn.linear_model")  # so that loading it is not timed

    def preparation() -> float:
        began = time.perf_counter()
        Ols().solve(build_problem(problem.rows.table, problem.model))
        return time.perf_counter() - began

    def timed(solver: Solver) -> tuple[Fit, float]:
        began = time.perf_counter()
        return solver.solve(problem), time.perf_counter() - began

    exact, shared = Ols().solve(problem), problem.once("time to prepare", preparation)
    descended, seconds = timed(descent)
    results = [
        (exact, shared),
        (descended, seconds + shared),  # it needs the same pass over the rows
        problem.once("timed scikit-learn", lambda: timed(Scikit())),
    ]

    def digits(fit: Fit) -> float:
        gap = Coordinates(problem, scaled=False).distance(fit.estimates - exact.estimates, exact.estimates)
        return float(-np.log10(np.clip(np.nan_to_num(gap, nan=1), 1e-15, 1))) + 0.0

    return [Entry(fit, spent, digits(fit)) for fit, spent in results]


def why_they_differ(entries: list[Entry]) -> str:
    for fit in (entry.fit for entry in entries):
        if fit.status is not Status.OK:
            return f"{fit.solver.label} differs. {fit.verdict}"
        if not fit.loss.quadratic:
            return f"Descent differs because it minimises the {fit.loss.label} loss, and the others squared error."
    return "All three agree: squared error has one minimum, and descent stops once it is within 7 digits of it."
