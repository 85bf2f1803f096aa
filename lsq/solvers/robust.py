"""The robust losses on a problem: their thresholds, and the minima that a descent is judged against."""

import math

import numpy as np
from scipy.linalg import solve_triangular

from lsq.base import Array
from lsq.model.problem import Problem
from lsq.solvers.exact import least_squares
from lsq.solvers.losses import Absolute, Loss, Squared

NORMAL_MEDIAN = 0.6744897501960817  # of |z|


def tuned(kind: type[Loss], problem: Problem) -> Loss:
    return kind(kind.tuning * residual_spread(problem)) if math.isfinite(kind.tuning) else kind()


def best_solution(problem: Problem, loss: Loss) -> Array:
    """Among several minima, the one nearest the least-absolute fit, which outliers move least."""
    if loss.quadratic:
        return least_squares(problem)[0]
    start = best_solution(problem, Squared() if loss == Absolute() else Absolute())
    return problem.once(loss, lambda: nearest_minimum(problem, loss, start))


def residual_spread(problem: Problem) -> float:
    """The median absolute residual of the least-absolute fit, as a normal standard deviation."""

    def compute() -> float:
        sizes = np.abs(problem.residuals(best_solution(problem, Absolute())))
        halves = np.quantile(sizes, [0.5 - 1e-12, 0.5 + 1e-12], weights=problem.shares(), method="inverted_cdf")
        mean = float(np.average(sizes, weights=problem.shares()))
        if halves.mean() > 1e-6 * mean > 1e-18 * problem.magnitude:
            return float(halves.mean()) / NORMAL_MEDIAN
        # Over half the rows lie exactly on the fit.
        return mean / 10 if mean > 1e-12 * problem.magnitude else problem.magnitude

    return problem.once("residual spread", compute)


def nearest_minimum(problem: Problem, loss: Loss, start: Array) -> Array:
    if not problem.least_error:
        return least_squares(problem)[0]
    columns = problem.design() @ problem.whitening  # orthogonal, so their normal equations lose nothing
    y = problem.y - problem.basis.target.centre
    return problem.whitening @ loss.minimise(columns, y, problem.shares(), solve_triangular(problem.whitening, start))
