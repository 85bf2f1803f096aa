"""The methods side by side."""

import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from lsq.base import InputError
from lsq.model.build import build_model
from lsq.model.model import Model
from lsq.solve.curve_solvers import Marquardt, ScipyCurve
from lsq.solve.curve_space import space_for
from lsq.solve.descent.gradient_descent import Descent
from lsq.solve.direct.ols import Ols
from lsq.solve.direct.scikit import Scikit
from lsq.solve.fit import Fit, Solver, Status


@dataclass(frozen=True, eq=False)
class Entry:
    fit: Fit
    seconds: float
    digits: float  # that its worst coefficient shares with the first method's


def side_by_side(model: Model, descent: Descent) -> list[Entry]:
    """The exact method, descent and the library's, less any that refuses the problem."""
    own, library = (Ols(), Scikit()) if model.is_linear else (Marquardt(descent.start), ScipyCurve(descent.start))
    import_module("sklearn.linear_model" if model.is_linear else "scipy.optimize")  # so that loading it is not timed

    def preparation() -> float:
        began = time.perf_counter()
        own.solve(build_model(model.rows.table, model.spec))
        return time.perf_counter() - began

    def timed(solver: Solver) -> tuple[Fit, float]:
        began = time.perf_counter()
        return solver.solve(model), time.perf_counter() - began

    exact, shared = own.solve(model), model.once(("time to prepare", own), preparation)
    results = [(exact, shared)]
    with suppress(InputError):
        descended, seconds = timed(descent)
        results.append((descended, seconds + shared))  # it needs the same pass over the rows, or the same search
    with suppress(InputError):
        results.append(model.once(("timed", library), lambda: timed(library)))

    def digits(fit: Fit) -> float:
        gap = space_for(model, scaled=False).distance(fit.estimates - exact.estimates, exact.estimates)
        return float(-np.log10(np.clip(np.nan_to_num(gap, nan=1), 1e-15, 1))) + 0.0

    return [Entry(fit, spent, digits(fit)) for fit, spent in results]


def why_they_differ(entries: list[Entry]) -> str:
    for fit in (entry.fit for entry in entries):
        if fit.status is not Status.OK:
            return f"{fit.solver.label} differs. {fit.verdict}"
        if not fit.loss.quadratic:
            return f"Descent differs because it minimises the {fit.loss.label} loss, and the others squared error."
    first = entries[0].fit
    if len(entries) < 3:
        return "A method that cannot take this model is left out. On the Fit page it says why."
    if min(entry.digits for entry in entries) < 5:
        return " ".join(["They differ.", *(f"{entry.fit.solver.label}: {entry.fit.verdict}" for entry in entries)])
    reason = "squared error has one minimum" if first.model.is_linear else "they reached the same minimum"
    return f"All three agree: {reason}, and descent stops once it is within 7 digits of it."
