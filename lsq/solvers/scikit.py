"""scikit-learn's LinearRegression, guarded and checked against OLS."""

from dataclasses import dataclass

import numpy as np

from lsq import progress
from lsq.model.problem import Problem
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.result import Fit, Outcome, Pace, Solver, Verdict
from lsq.wording import percent


@dataclass(frozen=True)
class Scikit(Solver):
    label = "scikit-learn"
    pace = Pace.DIRECT

    def solve(self, problem: Problem) -> Fit:
        progress.announce("Running scikit-learn")
        from sklearn.linear_model import LinearRegression  # over a second to import

        space = Coordinates(problem, scaled=True)
        first = int(problem.basis.intercept)
        slopes = problem.size - first
        # `tol` is a rank cutoff: at its default a column of small spread silently gets zero.
        model = LinearRegression(fit_intercept=bool(first), tol=1e-15, copy_X=False)
        columns = space.design()[:, first:] if slopes else np.zeros((len(problem.y), 1))
        model.fit(columns, problem.y - problem.basis.target.centre, sample_weight=problem.weights)
        centred = np.concatenate([[model.intercept_][:first], model.coef_[:slopes]])
        parameters = centred + problem.basis.offset

        gap = float(space.distance(parameters - space.least_squares, space.least_squares))
        if model.rank_ < slopes:
            detail = f"It found only {model.rank_} independent columns of {slopes}. Use OLS."
        elif gap > 1e-6:
            detail = f"A coefficient differs by {percent(gap)}: the terms are too nearly collinear for it. Use OLS."
        else:
            detail = ""
        verdict = (
            Verdict(Outcome.SHORT, "scikit-learn does not agree with OLS.", detail)
            if detail
            else Verdict(Outcome.MINIMUM, "Solved directly.", "LinearRegression takes no steps, and agrees with OLS.")
        )
        why = "it missed the least-squares answer" if detail else ""
        return Fit(problem, self, verdict, space.to_basis @ centred, space.coefficients(parameters), why_no_errors=why)

    def script(self, fit: Fit) -> list[str]:
        return [
            "from sklearn.linear_model import LinearRegression",
            "",
            "# A tiny tol keeps every column. Any intercept is already a column of X.",
            "theta = LinearRegression(fit_intercept=False, tol=1e-15).fit(X, y, sample_weight=w).coef_",
        ]
