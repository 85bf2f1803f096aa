"""The narrow part of the search: a few candidates, each taken to its minimum on all the given rows."""

import numpy as np

from lsq.base import Array
from lsq.model.curve import Curve
from lsq.solve.search.diagnosis import Convergence, diagnose
from lsq.solve.search.marquardt import minimise
from lsq.solve.search.natural import Symmetries
from lsq.solve.search.points import Points
from lsq.solve.search.solution import Solution
from lsq.solve.search.tangent import Tangent, tangent_at, with_linear_solved

_MOST_LEAPS = 10


def finish(curve: Curve, points: Points, theta: Array, symmetries: Symmetries) -> Solution | None:
    """The minimum near theta, in its natural form. None if the curve is undefined there."""
    solution = _converge(curve, points, theta)
    # Converging again can carry a phase back out of its range, when x is far from zero.
    for _ in range(3):
        if solution is None:
            break
        natural = symmetries.natural(solution.theta, redundant=solution.diagnosis.outcome is Convergence.INSEPARABLE)
        same = None if natural is None else _converge(curve, points, natural)
        if same is None or same.rss > solution.rss * (1 + 1e-6) + (1e-13 * points.size) ** 2:
            break
        solution = same
    return solution


def _converge(curve: Curve, points: Points, theta: Array) -> Solution | None:
    here = tangent_at(curve, points, theta)
    if here is None:
        return None
    for _ in range(_MOST_LEAPS):
        if here.remaining <= max(1e-6 * np.sqrt(here.rss), here.rounding) or not (leap := _leap(curve, points, here)):
            break
        here = leap
    # One that is running away would use any number of steps, and on many rows they are dear.
    end, path = minimise(curve, points, here, 80 if len(points) <= 3_000 else 15, near=True)
    return Solution(end.theta, end.rss, diagnose(curve, points, end), path)


def is_stray(curve: Curve, points: Points, theta: Array, lowest: float) -> bool:
    """Whether a finalist is both far above the lowest and far from any minimum, and so not worth its steps."""
    here = tangent_at(curve, points, theta)
    return here is None or (here.rss > 2 * lowest and here.remaining**2 > 0.01 * here.rss)


def ranked(solutions: list[Solution], points: Points) -> list[Solution]:
    """The lowest, whatever its outcome, and then the distinct true minima."""
    lowest, *rest = sorted(solutions, key=lambda solution: solution.rss)
    kept = [lowest]
    for solution in rest:
        if not solution.diagnosis.at_minimum:
            continue
        if solution.rss > kept[-1].rss * (1 + 1e-8) + (1e-13 * points.size) ** 2:
            kept.append(solution)
        elif not kept[-1].diagnosis.at_minimum or (kept[-1].diagnosis.names and not solution.diagnosis.names):
            kept[-1] = solution
    return kept


def _leap(curve: Curve, points: Points, here: Tangent) -> Tangent | None:
    """A Gauss-Newton step; if it fails, with the linear parameters solved afresh, which follows a curved valley."""
    theta = np.clip(here.theta + here.step(), curve.lower, curve.upper)
    trial = tangent_at(curve, points, theta)
    if curve.linear and not (trial and trial.rss < here.rss):
        # From zero, since an amplitude that is many orders too large would cancel every digit of the step.
        bare = tangent_at(curve, points, np.where(np.isin(np.arange(len(theta)), curve.linear), 0.0, theta))
        trial = bare and with_linear_solved(curve, points, bare)
    return trial if trial and trial.rss < here.rss else None
