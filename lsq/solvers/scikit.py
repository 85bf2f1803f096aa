"""scikit-learn's LinearRegression, guarded and checked against OLS."""

from dataclasses import dataclass

import numpy as np

from lsq import progress
from lsq.base import Array, InputError
from lsq.model.linear import as_linear
from lsq.model.problem import Problem
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.result import Fit, Outcome, Pace, Solver, Verdict
from lsq.wording import count, percent

MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Scikit(Solver):
    label = "scikit-learn"
    pace = Pace.DIRECT

    def solve(self, problem: Problem) -> Fit:
        progress.announce("Running scikit-learn")
        problem = as_linear(problem)
        if len(problem.y) * problem.size > MOST_CELLS:
            raise InputError(
                f"scikit-learn needs every term of every row in memory, which is limited to {MOST_CELLS:,} cells. "
                "OLS gives the same answer without."
            )
        space = Coordinates(problem, scaled=True)
        centred, missing = _ridge(space) if problem.model.ridge else _linear_regression(space)
        parameters = centred + problem.basis.offset
        gap = float(space.distance(parameters - space.least_squares, space.least_squares))
        if missing:
            detail = f"It took {count(missing, 'column')} for redundant. Use OLS."
        elif gap > 1e-6:
            detail = f"A coefficient differs by {percent(gap)}: the terms are too nearly collinear for it. Use OLS."
        else:
            detail = ""
        name = "Ridge" if problem.model.ridge else "LinearRegression"
        verdict = (
            Verdict(Outcome.SHORT, "scikit-learn does not agree with OLS.", detail)
            if detail
            else Verdict(Outcome.MINIMUM, "Solved directly.", f"{name} takes no steps, and agrees with OLS.")
        )
        why = "it missed the least-squares answer" if detail else ""
        return Fit(problem, self, verdict, space.to_basis @ centred, space.coefficients(parameters), why_no_errors=why)

    def script(self, fit: Fit) -> list[str]:
        if ridge := fit.problem.model.ridge:
            first = int(fit.problem.model.intercept)
            return [
                "from sklearn.linear_model import Ridge",
                "",
                f'model = Ridge({ridge!r}, fit_intercept={bool(first)}, solver="svd")',
                f"slopes = model.fit(raw[:, {first}:] / sd[{first}:], y, w).coef_ / sd[{first}:]",
                f"theta = np.linalg.solve(to_file, {'np.r_[model.intercept_, slopes]' if first else 'slopes'})",
            ]
        return [
            "from sklearn.linear_model import LinearRegression",
            "",
            "# A tiny tol keeps every column. Any intercept is already a column of X.",
            "theta = LinearRegression(fit_intercept=False, tol=1e-15).fit(X, y, sample_weight=w).coef_",
        ]


def _linear_regression(space: Coordinates) -> tuple[Array, int]:
    """The parameters for the centred target, and how many columns it dropped."""
    from sklearn.linear_model import LinearRegression  # over a second to import

    problem = space.problem
    first = int(problem.basis.intercept)
    slopes = problem.size - first
    # `tol` is a rank cutoff: at its default a column of small spread silently gets zero.
    model = LinearRegression(fit_intercept=bool(first), tol=1e-15, copy_X=False)
    columns = space.design()[:, first:] if slopes else np.zeros((len(problem.y), 1))
    model.fit(columns, problem.y - problem.basis.target.centre, sample_weight=problem.weights)
    return np.concatenate([[model.intercept_][:first], model.coef_[:slopes]]), max(slopes - model.rank_, 0)


def _ridge(space: Coordinates) -> tuple[Array, int]:
    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import StandardScaler

    problem = space.problem
    first = int(problem.basis.intercept)
    if problem.size == first:
        return _linear_regression(space)
    terms = Coordinates(problem, scaled=False).design()[:, first:]
    scaler = StandardScaler(with_mean=bool(first), copy=False).fit(terms, sample_weight=problem.weights)
    model = Ridge(problem.model.ridge, fit_intercept=bool(first), solver="svd", copy_X=False)
    model.fit(scaler.transform(terms), problem.y - problem.basis.target.centre, sample_weight=problem.weights)
    slopes = model.coef_ / scaler.scale_
    return space.from_coefficients(np.r_[[model.intercept_ - slopes @ scaler.mean_][:first], slopes]), 0
