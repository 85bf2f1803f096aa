"""Minima of the robust losses by reweighted least squares: the yardstick for a descent on them."""

import numpy as np
from scipy.linalg import solve_triangular

from lsq import progress
from lsq.base import Array
from lsq.model.problem import Problem
from lsq.solvers.exact import least_squares
from lsq.solvers.losses import HUBER_THRESHOLD, TUKEY_THRESHOLD, Absolute, Huber, Loss, LossName, Squared, Tukey

_MOST_ROUNDS = 500
_NORMAL_MEDIAN = 0.6744897501960817  # of |z|


def make_loss(problem: Problem, name: LossName) -> Loss:
    if name is LossName.HUBER:
        return Huber(HUBER_THRESHOLD * residual_spread(problem))
    if name is LossName.TUKEY:
        return Tukey(TUKEY_THRESHOLD * residual_spread(problem))
    return Absolute() if name is LossName.ABSOLUTE else Squared()


def best_solution(problem: Problem, loss: Loss) -> Array:
    """For Tukey's loss, the minimum nearest the least-absolute fit, which outliers move least."""
    if isinstance(loss, Squared):
        return least_squares(problem)[0]
    start = best_solution(problem, Squared() if isinstance(loss, Absolute) else Absolute())
    return problem.once(loss, lambda: minimise(problem, loss, start))


def residual_spread(problem: Problem) -> float:
    """The median absolute residual of the least-absolute fit, as a normal standard deviation."""

    def compute() -> float:
        sizes = np.abs(problem.residuals(best_solution(problem, Absolute())))
        halves = np.quantile(sizes, [0.5 - 1e-12, 0.5 + 1e-12], weights=problem.shares(), method="inverted_cdf")
        mean = float(np.average(sizes, weights=problem.shares()))
        if halves.mean() > 1e-6 * mean > 1e-18 * problem.magnitude:
            return float(halves.mean()) / _NORMAL_MEDIAN
        # Over half the rows lie exactly on the fit.
        return mean / 10 if mean > 1e-12 * problem.magnitude else problem.magnitude

    return problem.once("residual spread", compute)


def minimise(problem: Problem, loss: Loss, start: Array) -> Array:
    columns = problem.design() @ problem.whitening  # orthogonal, so their normal equations lose nothing
    y, shares = problem.y - problem.basis.target.centre, problem.shares()
    point = solve_triangular(problem.whitening, start)
    scale = np.sqrt(problem.least_error)
    if not scale:
        return least_squares(problem)[0]
    # At a corner of the absolute loss the rounds creep, and over many rows the last ones change nothing.
    enough = scale * (1e-6 if isinstance(loss, Absolute) and len(y) > 10_000 else 1e-13)
    for done in range(_MOST_ROUNDS):
        progress.report("Finding the robust minimum", done / (done + 20))
        residuals = y - columns @ point
        sizes = np.maximum(np.abs(residuals), 1e-10 * scale)
        weighted = columns.T * (shares * loss.slope(sizes) / sizes)
        step = np.linalg.lstsq(weighted @ columns, weighted @ residuals)[0]
        point = point + step
        if np.linalg.norm(step) <= enough:
            break
    if isinstance(loss, Absolute):
        # A least-absolute fit passes through as many rows as it has terms.
        nearest = np.argpartition(np.abs(y - columns @ point), problem.size - 1)[: problem.size]
        corner = np.linalg.lstsq(columns[nearest], y[nearest])[0]
        if shares @ np.abs(y - columns @ corner) < (1 - 1e-13) * (shares @ np.abs(y - columns @ point)):
            point = corner
    solution: Array = problem.whitening @ point
    return solution
