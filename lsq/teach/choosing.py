"""Which curve? Lines, polynomials and the named curves, ranked by AICc."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsq import progress
from lsq.base import InputError
from lsq.curves import NAMED_CURVES, aicc
from lsq.data.table import Table
from lsq.model.build import build_problem
from lsq.model.problem import Problem
from lsq.model.spec import Model
from lsq.solvers.curve_methods import Marquardt
from lsq.solvers.exact import Ols
from lsq.solvers.result import Fit, Status

MOST_ROWS = 2_000
_SHAPE = ("curve", "degree", "intercept", "logged", "season", "ridge", "fix", "bound")
_POLYNOMIALS = {"Line": 1, "Polynomial of degree 2": 2, "Polynomial of degree 3": 3}
_GROWTH_OF_DECAY = {"decay": "exponential", "decay-offset": "exponential-offset"}  # one curve, under two names


@dataclass(frozen=True, eq=False)
class Candidate:
    title: str
    changes: dict[str, Any]  # to the model, that adopt it
    fit: Fit
    aicc: float


def common_ground(model: Model) -> Model:
    """Without the choices that belong to one shape."""
    logged = tuple(name for name in model.logged if name == model.target)
    defaults: dict[str, Any] = {name: getattr(Model(), name) for name in _SHAPE}
    return replace(replace(model, **defaults), logged=logged)


def rank_models(problem: Problem) -> tuple[list[Candidate], list[str]]:
    """Best first, all on the same rows; and the titles of those that suit the data but have no minimum."""
    if problem.axis is None or (problem.category is not None and not problem.model.by):
        raise InputError("Curves are compared on one numeric feature. Choose just one in the sidebar.")
    table, feature = _rows_of(problem), problem.features[problem.axis]
    plain = {name: getattr(common_ground(problem.model), name) for name in _SHAPE}
    base = replace(problem.model, excluded=frozenset(), where="", holdout=0.0, time_unit=feature.time_unit)
    x = table.column(feature.column.name).values if feature.log else problem.inputs[problem.axis]
    tried: dict[str, dict[str, Any]] = {
        title: {"curve": "", "degree": degree} for title, degree in _POLYNOMIALS.items()
    }
    tried |= {named.title: {"curve": key} for key, named in NAMED_CURVES.items() if not named.objection(x)}
    found, failed = {}, []
    for done, (title, changes) in enumerate(tried.items()):
        progress.report("Trying the curves", done / len(tried))
        with suppress(InputError):
            other = build_problem(table, replace(base, **plain | changes))
            fit = (Ols() if other.is_linear else Marquardt()).solve(other)
            if fit.status is not Status.OK:
                failed.append(title)
                continue
            # Exact fits differ only in their rounding, so the simpler one should win.
            error = max(fit.linearised.least_error, (1e-13 * other.magnitude) ** 2)
            found[changes["curve"] or title] = Candidate(
                title, plain | changes, fit, aicc(error * len(table), len(table), other.size)
            )
    for decay, growth in _GROWTH_OF_DECAY.items():
        if decay in found and growth in found:
            del found[growth if found[growth].fit.estimates[1] < 0 else decay]
    return sorted((one for one in found.values() if np.isfinite(one.aicc)), key=lambda one: one.aicc), failed


def _rows_of(problem: Problem) -> Table:
    table = problem.rows.table
    rows = np.arange(len(table))[problem.rows.kept]
    if len(rows) > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
    return table.taking(rows)
