"""Plain batch descent on squared loss has a closed form.

Along each eigen-direction of the Hessian, a step multiplies the error by 1 - rate × curvature.
So any step of any rate can be reached without taking the ones before it.
"""

import numpy as np

from lsq.base import Array, Mask
from lsq.solve.descent.plan import Plan, Run, kept_steps
from lsq.solve.space import TOLERANCE

LONGEST_WALK = 500  # beyond this many steps, a plain run is computed in closed form
_FOREVER = 2.0**61  # pairs of steps


def _opening_errors(plan: Plan) -> Array:
    """Return the start's offset from the minimum along each direction, computed from its residuals."""
    left, values, _ = plan.cost.directions
    space = plan.cost.bowl
    assert space
    return (space.factor @ plan.start - space.projected) @ left / values


def _share_removed(shrinks: Array, steps: Array) -> Array:
    """Return 1 - (1 - shrink)^steps, without losing a tiny shrink to rounding."""
    with np.errstate(all="ignore"):
        return np.where(shrinks < 0.5, -np.expm1(steps * np.log1p(-shrinks)), 1 - (1 - shrinks) ** steps)


def excess_cost(plan: Plan, rates: Array) -> Array:
    """Return how far above its minimum the cost lies after the plan's steps, at each rate."""
    curvatures = plan.cost.curvatures
    left = (1 - rates[:, None] * curvatures) ** plan.steps * _opening_errors(plan)
    excess: Array = left**2 @ curvatures / 2
    return excess


def steps_needed(plan: Plan, rates: Array) -> Array:
    """Return the first step at which each rate has converged, or infinity if it never does."""
    cost = plan.cost
    shrinks = rates[:, None] * cost.curvatures
    errors = _opening_errors(plan)
    destination = plan.start - errors @ cost.directions[2]
    # A zigzag can be within the tolerance on one side long before the other, so even and odd steps are bisected apart.
    parity = np.array([[0.0], [1.0]])

    def has_arrived(pairs: Array) -> Mask:
        with np.errstate(all="ignore"):
            left = (1 - _share_removed(shrinks, (2 * pairs + parity)[..., None])) * errors
            return cost.space.distance(left @ cost.directions[2], destination) <= TOLERANCE

    low, high = np.full((2, len(rates)), -1.0), np.full((2, len(rates)), _FOREVER)
    possible = (shrinks[:, 0] < 2) & has_arrived(high)
    while np.any(high - low > np.maximum(1, 1e-9 * high)):
        middle = np.minimum(np.maximum(np.floor(np.sqrt((low + 2) * (high + 2))) - 2, low + 1), high)
        there = has_arrived(middle)
        low, high = np.where(there, low, middle), np.where(there, middle, high)
    needed: Array = np.where(possible, 2 * high + parity, np.inf).min(axis=0)
    return needed


def leap(plan: Plan, rates: Array, arrivals: Array, whole: int, also: int = 0) -> list[Run]:
    """Return a run for each rate, given its `steps_needed`. Step `also` is recorded besides the usual ones."""
    cost = plan.cost
    errors = _opening_errors(plan)
    opening = max(cost.directions[1][0] * abs(errors[0]), 1e-16 * cost.model.magnitude) ** 2
    ceiling = min(plan.error_ceiling, 1e300)
    runs = []
    for rate, needed in zip(rates.tolist(), arrivals.tolist(), strict=True):
        shrinks = rate * cost.curvatures
        total = min(plan.steps, needed) if plan.until_converged else plan.steps
        if shrinks[0] > 2:
            total = min(total, max((np.log(ceiling) - np.log(opening)) / (2 * np.log(shrinks[0] - 1)), 1))
        steps = np.union1d(kept_steps(int(total), whole), [min(also, int(total))])
        with np.errstate(over="ignore", invalid="ignore"):
            parameters = plan.start - (_share_removed(shrinks, steps[:, None] * 1.0) * errors) @ cost.directions[2]
        finite = np.isfinite(cost.space.mean_square(parameters))
        overflowed = not plan.until_converged and steps[finite][-1] < plan.steps
        arrival = int(needed) if needed <= total else None
        runs.append(Run(rate, steps[finite], parameters[finite], arrival, overflowed, needed))
    return runs
