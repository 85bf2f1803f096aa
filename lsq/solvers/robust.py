"""The robust losses on a problem: their thresholds, and the minima that a descent is judged against."""

import math

import numpy as np

from lsq.base import MAX_ROBUST_WORK, Array, InputError
from lsq.model.linear import as_linear
from lsq.model.nonlinear import as_curve, joined
from lsq.model.problem import Problem
from lsq.solvers.exact import least_squares
from lsq.solvers.losses import Absolute, Loss, Squared

NORMAL_MEDIAN = 0.6744897501960817  # of |z|


def tuned(kind: type[Loss], problem: Problem) -> Loss:
    if not kind.quadratic and len(problem.y) * problem.size**2 > MAX_ROBUST_WORK:
        raise InputError(
            f"The {kind.label} loss would take minutes on {len(problem.y):,} rows by {problem.size} terms: every step "
            f"reads them all. With that many terms the limit is {MAX_ROBUST_WORK // problem.size**2:,} rows. "
            "Use squared loss, fewer terms or a filter."
        )
    return kind(kind.tuning * residual_spread(problem)) if math.isfinite(kind.tuning) else kind()


def best_solution(problem: Problem, loss: Loss) -> Array:
    """Among several minima, the one nearest the least-absolute fit, which outliers move least."""
    if loss.quadratic:
        return least_squares_solution(problem)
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


def least_squares_solution(problem: Problem) -> Array:
    return least_squares(as_linear(problem))[0] if problem.is_linear else joined(as_curve(problem).best)


def nearest_minimum(problem: Problem, loss: Loss, start: Array) -> Array:
    """A curve is taken for linear, solved as such, and linearised again, until it no longer moves."""
    if not problem.linearised(None).least_error:
        return least_squares_solution(problem)
    point, shares, residuals = start, problem.shares(), problem.residuals(start)
    for _ in range(1 if problem.is_linear else 100):
        near, cost = problem.linearised(point), shares @ loss.value(residuals)
        # The whitened columns are orthogonal, so their normal equations lose nothing.
        move = loss.minimise(near.white(), residuals, shares, np.zeros(near.rank)) if near.rank else np.zeros(0)
        while np.linalg.norm(move) > 1e-14 * problem.magnitude:
            trial = np.clip(point + near.whitening @ move, *problem.limits)
            if shares @ loss.value(after := problem.residuals(trial)) <= cost * (1 + 1e-13):
                point, residuals = trial, after
                break
            move /= 2
        if np.linalg.norm(move) <= 1e-11 * np.sqrt(np.mean(residuals**2)) + 1e-14 * problem.magnitude:
            break
    return point
